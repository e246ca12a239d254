package stream_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

// traffic returns messages of three tags with clocks of their own. Readings are
// up to disorder old, some are not Good, and tags fall quiet for a while. Each
// value is a multiple of 1/4, so that plain sums are exact.
func traffic(r *rand.Rand, disorder int64) (messages []message.Message) {
	series := []*message.Series{seriesOf("a", ""), seriesOf("b", ""), seriesOf("c", "")}
	skews := []int64{0, -today - 20*second, yearOf(2099) - today}
	quietUntil := make([]int64, len(series))
	for now := today; len(messages) < 300; now += r.Int64N(5) * second / 4 {
		m := message.Message{Received: now}
		for i := range series {
			if r.IntN(50) == 0 {
				quietUntil[i] = now + r.Int64N(40)*second
			}
			if now >= quietUntil[i] {
				qualities := [30]tag.Quality{tag.Bad, tag.Bad, tag.Uncertain}
				m.Readings = append(m.Readings, message.Reading{
					Series: series[i], Time: now + skews[i] - r.Int64N(disorder*4/second+1)*second/4,
					Value: tag.Float64(float64(r.IntN(800)-400) / 4), Quality: qualities[r.IntN(len(qualities))],
				})
			}
		}
		messages = append(messages, m)
	}
	return messages
}

type windowKey struct {
	name string
	end  int64
}

func keyOf(r message.Reading, size int64) windowKey {
	end := r.Time / size * size
	for end <= r.Time {
		end += size
	}
	return windowKey{r.Series.Name, end}
}

// bruteForce keeps every reading, and works out each window at the end.
func bruteForce(readings []message.Reading, size int64) (lines []string) {
	windows := map[windowKey][]message.Reading{}
	for _, r := range readings {
		windows[keyOf(r, size)] = append(windows[keyOf(r, size)], r)
	}
	for key, readings := range windows {
		var values []float64
		sum, quality := 0.0, tag.Good
		for _, r := range readings {
			if f, _ := r.Value.Float(); r.Quality != tag.Bad {
				values, sum = append(values, f), sum+f
			}
			quality = max(quality, min(r.Quality, tag.Uncertain))
		}
		line := func(function string, v tag.Value, q tag.Quality) {
			lines = append(lines, fmt.Sprintln(key.name, key.end, size, function, v, q))
		}
		if line("count", tag.Int(int64(len(values))), quality); len(values) > 0 {
			line("avg", tag.Float64(sum/float64(len(values))), quality)
			line("min", tag.Float64(slices.Min(values)), quality)
			line("max", tag.Float64(slices.Max(values)), quality)
			continue
		}
		for _, function := range []string{"avg", "min", "max"} {
			line(function, tag.Value{}, tag.Bad)
		}
	}
	slices.Sort(lines)
	return lines
}

// inTime applies the manual's two rules for closing a window, and returns the
// readings that are not late.
func inTime(messages []message.Message, size, lateness int64) (kept []message.Reading) {
	times := map[string][]int64{}
	deadlines := map[windowKey]int64{}
	for _, m := range messages {
		for _, r := range m.Readings {
			key := keyOf(r, size)
			deadline, open := deadlines[key]
			late := open && m.Received >= deadline
			for i := 1; i < len(times[key.name]); i++ {
				late = late || min(times[key.name][i-1], times[key.name][i]) >= key.end+lateness
			}
			if !late {
				kept, times[key.name] = append(kept, r), append(times[key.name], r.Time)
				deadlines[key] = (m.Received+key.end-r.Time+lateness)/second*second + second
			}
		}
	}
	return kept
}

// run feeds an operator. With a source of chance it also ticks, and replaces
// the operator with one restored from its snapshot.
func run(t *testing.T, d *stream.Definition, messages []message.Message, chance *rand.Rand) (lines []string, late int) {
	w := newRig(d)
	var results []stream.Result
	for i := range messages {
		if chance != nil && chance.IntN(2) == 0 {
			due, _ := w.NextDue()
			now, before := messages[i].Received-chance.Int64N(2*second), len(results)
			if results = w.Tick(results, now); now < due && len(results) > before {
				t.Fatal("a window closed before NextDue")
			}
		}
		if chance != nil && chance.IntN(40) == 0 {
			snapshot, err := w.Snapshot()
			late, w = late+int(w.Late()), newRig(d)
			if err != nil || w.Restore(snapshot) != nil {
				t.Fatal("the snapshot was not restored: ", err)
			}
		}
		results = w.Add(results, &messages[i])
	}
	for _, r := range w.Tick(results, math.MaxInt64-1) {
		lines = append(lines, fmt.Sprintln(r.Of.Name, r.End, r.Span, r.Function, r.Value, r.Quality))
	}
	if _, open := w.NextDue(); open {
		t.Fatal("a window is still open")
	}
	slices.Sort(lines)
	return lines, late + int(w.Late())
}

func TestTumblingAgreesWithABruteForceModel(t *testing.T) {
	allLate := 0
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		size, lateness := (1+r.Int64N(12))*second, r.Int64N(6)*second
		disorder := lateness + int64(seed%2)*8*second
		d := define("{window: {size: %dns, lateness: %dns}, aggregate: [avg, min, max, count]}", size, lateness)
		messages := traffic(r, disorder)
		kept := inTime(messages, size, lateness)
		wantLate := -len(kept)
		for _, m := range messages {
			wantLate += len(m.Readings)
		}
		if allLate += wantLate; disorder <= lateness && wantLate > 0 {
			t.Fatalf("seed %d: %d readings within the lateness are late", seed, wantLate)
		}
		want := bruteForce(kept, size)
		for _, chance := range []*rand.Rand{nil, r} {
			if got, late := run(t, d, messages, chance); !slices.Equal(got, want) || late != wantLate {
				t.Fatalf("seed %d, ticks %t: %d late, want %d\ngot  %v\nwant %v", seed, chance != nil, late, wantLate, got, want)
			}
		}
	}
	if allLate < 1000 {
		t.Errorf("only %d readings were late", allLate)
	}
}
