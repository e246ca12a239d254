package stream_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/message"
)

func TestPatterns(t *testing.T) {
	const held = "pattern: {type: held, when: t > 200, for: 10s, until: t < 195}"
	const sequence = "pattern: {type: sequence, steps: [door, t < 150], within: 10s, unless: off}"
	const follows = "pattern: {type: absence, after: pump, when: flow > 0, within: 10s}"
	runExamples(t, nil, []example{
		{"held, with hysteresis", held, "0 t=201; 5 t=199; 6 t=201; 20 t=199; 21 t=202; 40 t=194; 41 t=196", "site held=true 6-16; site held=false 40"},
		{"held while the tag is quiet", held, "0 a/t=201 b/t=100", "a held=true 0-10"},
		{"a Bad reading restarts the time", held, "0 t=201; 5 t=201!bad; 6 t=201!uncertain; 30 t=!bad; 31 t=201", "site held=true!uncertain 6-16"},
		{"a Stale tag is not held", held, "0 t=201; 5 t=201!stale", ""},
		{"held at once", "pattern: {type: held, when: t > 200}", "0 t=201; 1 t=202; 2 t=1", "site held=true 0; site held=false 2"},
		{"a stray time raises no second alarm", held, "0 t=201; 2 t=201@1e9; 4 t=201; 20 t=1", "site held=true 0-10; site held=false 20"},
		{"a sequence, by asset", sequence, "0 a/door=1 a/t=180 b/t=180; 5 b/t=100; 10 a/t=100", "a sequence=true 0-10"},
		{"too slow", sequence, "0 door=1 t=180; 10.5 t=100", ""},
		{"the wrong order", sequence, "0 t=100; 1 door=1; 2 t=99", ""},
		{"in order of time, not of receipt", sequence, "0 door=0 t=180; 3 t=100; 3.5 door=1@2.8", "site sequence=true 2.8-3"},
		{"cancelled", sequence, "0 door=1; 1 off=1; 2 t=100", ""},
		{"several starts are one match", sequence, "0 door=1; 1 door=0; 2 door=1; 3 t=100", "site sequence=true 0-3"},
		{"absence", "pattern: {type: absence, when: beat != nil, within: 10s}", "0 beat=1; 10 beat=1; 50 beat=0; 55 beat=!bad", "site absence=true 10-20; site absence=false 50; site absence=true 50-60"},
		{"not followed", follows, "0 pump=1 flow=0; 9 flow=3; 20 pump=0 flow=0; 30 pump=1; 41 flow=3", "site absence=true 30-40"},
		{"already there", follows, "0 flow=3; 5 pump=1", ""},
		{"repetition", "pattern: {type: repetition, when: trip, times: 3, within: 10s}", "0 trip=1; 1 trip=1; 2 trip=1; 3 trip=0; 8 trip=1; 9 trip=0; 11 trip=1; 12 trip=0; 13 trip=1; 14 trip=0; 15 trip=1", "site repetition=true 8-13"},
		{"each reading", "pattern: {type: repetition, when: code == 7, times: 2, within: 10s, trigger: reading}", "0 code=7 code=7; 1 code=7", "site repetition=true 0"},
	})
}

func TestAMatchPointsToItsObservations(t *testing.T) {
	messages := script("0 door=1 t=180; 1 t=170; 2 t=100")
	got := play(t, define("{pattern: {type: sequence, steps: [door, t < 150], within: 10s}}"), messages, nil, nil).results[0].Causes
	if wanted := []string{messages[0].Observation(0), messages[2].Observation(0)}; !slices.Equal(got, wanted) || wanted[0] != messages[0].Expand()[0].Subject.Value() {
		t.Errorf("got %q", got)
	}

	messages = script(steady(0, 40, 0, true))
	got = play(t, define("{pattern: {type: held, when: a, for: 30s}}"), messages, nil, nil).results[0].Causes
	if len(got) != message.MaxCauses || got[7] != messages[7].Observation(0) || got[8] != messages[22].Observation(0) {
		t.Errorf("got %q", got)
	}
}

func TestPartialMatchesAreBounded(t *testing.T) {
	d := define("{pattern: {type: sequence, steps: [a, b], within: 1h, trigger: reading, max_partial: 5}}")
	w := play(t, d, script(steady(0, 20, 0, true)+"20 b=1"), nil, nil)
	want(t, fmt.Sprint(w, ", ", w.Counts().Dropped), "site sequence=true 15-20, 15")
}

// The model looks at each second by itself. The engine gets them out of order.
func TestPatternsAgreeWithABruteForceModel(t *testing.T) {
	const length, within = 120, 4
	matches := 0
	for seed := range *seeds / 4 {
		r := rand.New(rand.NewPCG(seed, 2))
		var a, b [length + within + 1]bool
		var lines []string
		for i := range a {
			if a[i], b[i] = r.IntN(4) > 0, r.IntN(5) == 0; i >= length {
				a[i], b[i] = a[length-1], b[length-1]
				continue
			}
			for name, value := range []bool{a[i], b[i]} {
				lines = append(lines, fmt.Sprintf("%06.2f m/%c=%t@%d", float64(i)+float64(r.IntN(12))/4, 'a'+name, value, i))
			}
		}
		slices.Sort(lines)
		rises := func(x []bool, i int) bool { return x[i] && (i == 0 || !x[i-1]) }
		wanted, used := map[string][]string{}, map[string]int{"sequence": -1, "repetition": -1}
		say := func(kind string, from, to int) {
			wanted[kind] = append(wanted[kind], fmt.Sprintf("m %s=true %d-%d", kind, from, to))
		}
		for i := range length {
			if rises(a[:], i) && !slices.Contains(b[i:i+within+1], true) {
				say("absence", i, i+within)
			}
			if rises(a[:], i) && !slices.Contains(a[i:i+within], false) {
				if say("held", i, i+within); slices.Contains(a[i:], false) {
					wanted["held"] = append(wanted["held"], fmt.Sprint("m held=false ", i+slices.Index(a[i:], false)))
				}
			}
			for j := max(i-within, 0); j < i; j++ {
				if j >= used["sequence"] && rises(a[:], j) && rises(b[:], i) {
					say("sequence", j, i)
					used["sequence"] = i
				}
				if j > used["repetition"] && rises(a[:], j) && rises(a[:], i) {
					say("repetition", j, i)
					used["repetition"] = i
				}
			}
		}
		for kind, keys := range map[string]string{
			"held": "when: a, for: 4s", "sequence": "steps: [a, b], within: 4s", "absence": "after: a, when: b, within: 4s", "repetition": "when: a, times: 2, within: 4s",
		} {
			w := play(t, define("{lateness: 3s, pattern: {type: %s, %s}}", kind, keys), script(strings.Join(lines, ";")), nil, r.Int64N)
			if matches += len(w.results); w.String() != strings.Join(wanted[kind], "; ") {
				t.Fatalf("seed %d:\ngot  %s\nwant %s", seed, w, strings.Join(wanted[kind], "; "))
			}
		}
	}
	if matches < 5*int(*seeds) {
		t.Errorf("only %d matches", matches)
	}
}
