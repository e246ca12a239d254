package stream_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

const second = int64(time.Second)

// today is when the gateway receives the first reading.
var today = yearOf(2026)

func yearOf(year int) int64 { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano() }

func seriesOf(name, unit string) *message.Series {
	template, _ := message.NewTemplate(nil, nil, nil)
	return message.NewSeries(template, message.Tag{Name: name, Unit: unit})
}

func minutes(functions ...string) *stream.Definition {
	return define("{window: {size: 1m}, aggregate: [%s]}", strings.Join(functions, ", "))
}

// counts feeds one tag a reading each second, stamped by a clock, and lets it
// fall quiet. It returns each window as "minutes from origin to its end:count".
func counts(w *rig, seconds, origin int64, clock func(elapsed int64) int64) string {
	series := seriesOf("a", "")
	var results []stream.Result
	for elapsed := int64(0); elapsed < seconds*second; elapsed += second {
		results = w.Add(results, &message.Message{Received: today + elapsed, Readings: []message.Reading{{Series: series, Value: tag.Int(1), Time: clock(elapsed)}}})
	}
	var texts []string
	for _, r := range w.Tick(results, today+(seconds+70)*second) {
		texts = append(texts, fmt.Sprint((r.End-origin)/60/second, ":", r.Value))
	}
	return fmt.Sprint(texts, " late ", w.Late())
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestADevicesClockMayBeInAnyYear(t *testing.T) {
	for _, origin := range []int64{today, yearOf(2099), yearOf(1970), -60 * second, yearOf(1900)} {
		got := counts(newRig(minutes("count")), 150, origin, func(elapsed int64) int64 { return origin + elapsed })
		want(t, got, "[1:60 2:60 3:30] late 0")
	}
}

func TestAStrayTimeCostsOnlyItsReading(t *testing.T) {
	for stray, result := range map[int64]string{
		today + 1000*60*second: "[1:59 1001:1 2:60 3:30] late 0",
		0:                      "[1:59 2:60 3:30] late 1",
		math.MaxInt64:          "[1:59 2:60 3:30] late 1",
		math.MinInt64:          "[1:59 2:60 3:30] late 1",
	} {
		want(t, counts(newRig(minutes("count")), 150, today, func(elapsed int64) int64 {
			if elapsed == 30*second {
				return stray
			}
			return today + elapsed
		}), result)
	}
}

func TestAClockThatIsSetBackIsFollowedAfterAMinute(t *testing.T) {
	got := counts(newRig(minutes("count")), 300, today, func(elapsed int64) int64 {
		if elapsed >= 90*second {
			return today + elapsed - 3600*second
		}
		return today + elapsed
	})
	want(t, got, "[1:60 2:30 -57:29 -56:60 -55:60] late 61")
}

func TestAClockThatIsSetForwardLosesNothing(t *testing.T) {
	got := counts(newRig(minutes("count")), 180, today, func(elapsed int64) int64 {
		return today + elapsed + elapsed/(90*second)*3600*second
	})
	want(t, got, "[1:60 2:30 62:30 63:60] late 0")
}

func TestABacklogGivesTheResultsOfLiveData(t *testing.T) {
	got := counts(newRig(minutes("count")), 30, 0, func(elapsed int64) int64 { return elapsed * 10 })
	want(t, got, "[1:6 2:6 3:6 4:6 5:6] late 0")
}

// summarise returns the results of one window.
func summarise(readings ...message.Reading) string {
	for i := range readings {
		if readings[i].Series == nil {
			readings[i].Series = seriesOf("a", "")
		}
	}
	w := newRig(minutes("avg", "min", "max", "count"))
	var texts []string
	for _, r := range w.Tick(w.Add(nil, &message.Message{Readings: readings}), today) {
		texts = append(texts, strings.TrimSuffix(fmt.Sprint(r.Of.Unit, r.Function, "=", r.Value, "/", r.Quality), "/Good"))
	}
	return strings.Join(texts, " ")
}

func TestFunctions(t *testing.T) {
	for result, values := range map[string][]tag.Value{
		"avg=0.1 min=0.1 max=0.1 count=3":                                                 {tag.Float64(0.1), tag.Float64(0.1), tag.Float64(0.1)},
		"avg=0.2 min=0.1 max=0.3 count=2":                                                 {tag.Float32(0.3), tag.Float32(0.1)},
		"avg=1 min=-1E+100 max=1E+100 count=3":                                            {tag.Float64(1e100), tag.Int(3), tag.Float64(-1e100)},
		"avg=0.25 min=false max=true count=4":                                             {tag.Bool(false), tag.Bool(true), tag.Bool(false), tag.Bool(false)},
		"avg=9223372036854776000 min=9223372036854775806 max=9223372036854775808 count=3": {tag.Int(math.MaxInt64), tag.Uint(1 << 63), tag.Int(math.MaxInt64 - 1)},
		"avg=/Bad min=1E+308 max=1E+308 count=2":                                          {tag.Float64(1e308), tag.Float64(1e308)},
		"count=2":                                                                         {tag.String("a"), tag.String("b")},
		"avg=2/Uncertain min=2/Uncertain max=2/Uncertain count=1/Uncertain":               {tag.Float64(math.NaN()), tag.Int(2), tag.Float64(math.Inf(1))},
		"avg=/Bad min=/Bad max=/Bad count=0/Uncertain":                                    {{}},
	} {
		var readings []message.Reading
		for _, v := range values {
			readings = append(readings, message.Reading{Value: v})
		}
		want(t, summarise(readings...), result)
	}
}

func TestStaleMarksTheWindowAndIsNotCounted(t *testing.T) {
	stale := message.Reading{Quality: tag.Stale, Value: tag.Int(9), Time: today}
	want(t, summarise(stale), "")
	want(t, summarise(message.Reading{Value: tag.String("a")}, stale), "count=1/Uncertain")
	// A stray time's window is not the one that was cut short.
	want(t, summarise(message.Reading{Value: tag.String("a"), Time: today}, message.Reading{Value: tag.String("a")}, stale), "count=1/Uncertain count=1")
}

func TestUnitsAreNeverMixed(t *testing.T) {
	text := tag.String("a")
	want(t, summarise(message.Reading{Series: seriesOf("a", "K:"), Value: text}, message.Reading{Series: seriesOf("a", "F:"), Value: text}), "K:count=1 F:count=1")
}

func TestAnAggregateBelongsToTheWindowThatItsOwnEndsIn(t *testing.T) {
	var readings []message.Reading
	for end := int64(1); end <= 3; end++ {
		readings = append(readings, message.Reading{Value: tag.String("a"), Time: end * 30 * second, Span: 30 * second})
	}
	want(t, summarise(readings...), "count=2 count=1")
}

func TestRestoreRefusesOtherWindowsAndDamage(t *testing.T) {
	w := newRig(minutes("count"))
	w.Add(nil, &message.Message{Readings: []message.Reading{{Series: seriesOf("a", ""), Value: tag.Int(1)}}})
	snapshot, err := w.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	longer := define("{window: {size: 1h}, aggregate: count}")
	if err := newRig(longer).Restore(snapshot); !errors.Is(err, stream.ErrRedefined) {
		t.Errorf("another size: %v", err)
	}
	for n := range snapshot {
		w := newRig(minutes("count"))
		if err := w.Restore(snapshot[:n]); err == nil || len(w.Tick(nil, today)) > 0 {
			t.Fatalf("%d of %d bytes were restored", n, len(snapshot))
		}
	}
	w = newRig(minutes("max"))
	if err := w.Restore(snapshot); err != nil || w.Tick(nil, today)[0].Value != tag.Int(1) {
		t.Errorf("another function did not get the open window: %v", err)
	}
}
