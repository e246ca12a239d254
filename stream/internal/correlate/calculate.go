package correlate

import (
	"maps"
	"slices"

	"github.com/taglift/taglift/stream/internal/formula"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// Calculation is the function of a calculated tag's results.
const Calculation = "calculation"

// Calculated is a tag and its formula.
type Calculated struct {
	Name    string
	Formula *formula.Formula
}

// Order puts each tag after those that it reads, and returns any that read
// themselves, however indirectly.
func Order(formulas map[string]*formula.Formula) (ordered []Calculated, circular []string) {
	rest := slices.Sorted(maps.Keys(formulas))
	for {
		i := slices.IndexFunc(rest, func(name string) bool {
			return !slices.ContainsFunc(formulas[name].Names, func(read string) bool { return slices.Contains(rest, read) })
		})
		if i < 0 {
			return ordered, rest
		}
		ordered, rest = append(ordered, Calculated{rest[i], formulas[rest[i]]}), slices.Delete(rest, i, i+1)
	}
}

// calculator is the operator of calculated tags.
type calculator struct {
	inputs
	tags []calculation
}

type calculation struct {
	Calculated
	places []int // of the inputs, also those that it reads through others
	others []int // the calculations that it reads
	failed bool  // in the present round
}

// NewCalculator returns the runner of tags that are in Order.
func NewCalculator(tags []Calculated, host Host) timeline.Runner {
	c := &calculator{inputs: newInputs(host)}
	for _, t := range tags {
		next := calculation{Calculated: t, places: c.formulaInputs(t.Formula)}
		for i, earlier := range c.tags {
			if slices.Contains(t.Formula.Names, earlier.Name) {
				next.places, next.others = append(next.places, earlier.places...), append(next.others, i)
			}
		}
		slices.Sort(next.places)
		next.places = slices.Compact(next.places)
		c.tags = append(c.tags, next)
	}
	host.Rules.Instants, host.Rules.Shared = true, true
	return runner{timeline.NewSet[[]timeline.Event, bool](c, host.Rules, host.Clock), &c.inputs}
}

func (c *calculator) Take(key int, _ *bool, _, _ int64, events *[]timeline.Event) {
	c.rounds(key, *events, func(g *Group) {
		for i := range c.tags {
			t := &c.tags[i]
			r := timeline.Result{Function: Calculation, Detail: t.Name, End: timeline.None}
			quality, complete := c.bind(g, t.places)
			if r.Quality = quality; slices.ContainsFunc(t.others, func(i int) bool { return c.tags[i].failed }) {
				r.Quality = max(r.Quality, tag.Bad)
			}
			isDue := complete && c.anyChanged(t.places)
			if r.Quality <= tag.Uncertain {
				var err error
				if r.Value, err = c.machine.Run(t.Formula); err != nil {
					if r.Quality = tag.Bad; isDue {
						c.Fail(err)
					}
				} else if r.Value.Kind() == tag.KindNone {
					isDue = false // The formula chose to give nothing.
				}
			}
			c.machine.Set(t.Name, r.Value)
			t.failed = r.Quality > tag.Uncertain
			for _, place := range t.places {
				if e := &g.Latest[place]; e.At > r.End {
					r.End, r.Span = e.At, e.Span
				}
			}
			if isDue {
				c.Emit(key, &r)
			}
		}
	})
}

func (*calculator) Advance(int, *bool, int64) {}
func (*calculator) Next(int, *bool) int64     { return timeline.Never }
func (*calculator) Flush(int, *bool)          {}
