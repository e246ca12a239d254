package stream_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// TestWindowsAgreeWithAModel joins two windows on two streams, with disorder, silences,
// ticks and restarts. The model looks at every message for every second.
func TestWindowsAgreeWithAModel(t *testing.T) {
	type reading struct {
		at, value int64
		stream    int
	}
	results := 0
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 8))
		ranges, steps := [2]int64{1 + r.Int64N(12), 1 + r.Int64N(12)}, [2]int64{1 + r.Int64N(6), 1 + r.Int64N(6)}
		operator := []string{"RSTREAM", "ISTREAM", "DSTREAM"}[seed%3]
		var readings []reading
		var text strings.Builder
		now := int64(0)
		for range 80 {
			now += 1 + r.Int64N(20)/19*25
			x := reading{now - r.Int64N(3), r.Int64N(4), r.IntN(2)}
			readings = append(readings, x)
			fmt.Fprintf(&text, "%d %s=%d@%d;", now, []string{"a", "o"}[x.stream], x.value, x.at)
		}

		var wanted, before []string
		for end := int64(-2); end < now+40; end++ {
			var values [2][]int64
			var starts [2]int64
			for w := range 2 {
				last := end - (today/second+end)%steps[w]
				starts[w] = last - ranges[w]
				for i, x := range readings {
					// A copy of a reading has the same IRI, and so the same triples.
					if x.stream == w && x.at >= starts[w] && x.at < last && slices.Index(readings, x) == i {
						values[w] = append(values[w], x.value)
					}
				}
			}
			if starts[0]+ranges[0] != end && starts[1]+ranges[1] != end {
				continue
			}
			var rows []string
			for v := range int64(4) {
				others := func(x int64) bool { return x != v }
				if n := len(slices.DeleteFunc(slices.Clone(values[0]), others)) * len(slices.DeleteFunc(slices.Clone(values[1]), others)); n > 0 {
					rows = append(rows, fmt.Sprintf("v=%d n=%d", v, n))
				}
			}
			from, less := rows, before
			if before = rows; operator == "DSTREAM" {
				from, less = less, from
			}
			var yielded []string
			for _, row := range from {
				if operator == "RSTREAM" || !slices.Contains(less, row) {
					yielded = append(yielded, fmt.Sprintf("%d-%d %s", min(starts[0], starts[1]), end, row))
				}
			}
			if results += len(yielded); yielded != nil {
				wanted = append(wanted, strings.Join(yielded, " "))
			}
		}

		d := compile("query: q.rq", fmt.Sprintf(`REGISTER %s :out AS SELECT ?v (COUNT(*) AS ?n)
			FROM NAMED WINDOW :x ON :plant [RANGE PT%dS STEP PT%dS] FROM NAMED WINDOW :y ON :other [RANGE PT%dS STEP PT%dS]
			{ WINDOW :x { ?a :is ?v } WINDOW :y { ?b :is ?v } } GROUP BY ?v ORDER BY ?v`, operator, ranges[0], steps[0], ranges[1], steps[1]), "", "plant", "other")
		if got, want := told(play(t, d, lifted(text.String()), nil, r.Int64N)), strings.Join(wanted, "; "); got != want {
			t.Fatalf("seed %d:\n got %s\nwant %s", seed, got, want)
		}
	}
	if t.Log(results, "rows agree"); results < 1000 {
		t.Error("the model has too few results")
	}
}
