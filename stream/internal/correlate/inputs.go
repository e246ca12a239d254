// Package correlate computes with several tags of a key at once: calculated tags
// and patterns.
package correlate

import (
	"encoding/gob"
	"slices"

	"github.com/taglift/taglift/stream/internal/formula"
	"github.com/taglift/taglift/stream/internal/timeline"
	"github.com/taglift/taglift/tag"
)

// Host is the engine that an operator runs in.
type Host struct {
	Rules timeline.Rules
	Clock *timeline.Clock
	Emit  timeline.Emit
	// Inputs are the names that the formulas read, and InputsOf says which of
	// them a tag stands for, by their places.
	Inputs   []string
	InputsOf func(tag int) []int
	// Fail is told of each formula that could not be run, and Drop of each
	// partial match that there was no room for.
	Fail func(error)
	Drop func()
}

// Group is what is remembered of a key, whichever clock its readings are of.
type Group struct {
	Latest []timeline.Event // by input; Seq is 0 before the first
	// These are for a pattern.
	Truth  []bool // of each condition, when it was last known
	Active bool   // a match has begun, and not ended
	// Turn numbers the timers. Only the last that was set counts.
	Turn   uint64
	Timing bool
}

// inputs keeps the latest value of each input of each key.
type inputs struct {
	timeline.Instants
	Host
	groups  []Group
	machine *formula.Machine
	changed []bool // by input, in the present round
}

func newInputs(host Host) inputs {
	return inputs{Host: host, machine: formula.NewMachine(), changed: make([]bool, len(host.Inputs))}
}

func (in *inputs) group(key int) *Group {
	for len(in.groups) <= key {
		in.groups = append(in.groups, Group{})
	}
	if in.groups[key].Latest == nil {
		in.groups[key].Latest = make([]timeline.Event, len(in.Inputs))
	}
	return &in.groups[key]
}

// rounds takes the events of one instant together, and then calls evaluate. An
// input that has several takes as many rounds.
func (in *inputs) rounds(key int, events []timeline.Event, evaluate func(*Group)) {
	g := in.group(key)
	finish := func() {
		if slices.Contains(in.changed, true) {
			evaluate(g)
			clear(in.changed)
		}
	}
	for i := range events {
		e := &events[i]
		places := in.InputsOf(e.Tag)
		if e.Kind == timeline.Break {
			continue
		}
		if slices.ContainsFunc(places, func(place int) bool { return in.changed[place] }) {
			finish()
		}
		for _, place := range places {
			switch latest := &g.Latest[place]; {
			case e.Kind == timeline.Doubt && (latest.Seq > e.Seq || latest.Tag != e.Tag), e.Historical && latest.Seq != 0 && e.At < latest.At:
			case e.Kind == timeline.Doubt:
				latest.Quality, in.changed[place] = tag.Stale, true
			default:
				*latest, in.changed[place] = *e, true
			}
		}
	}
	finish()
}

// formulaInputs returns the places of a formula's names.
func (in *inputs) formulaInputs(f *formula.Formula) (places []int) {
	for _, name := range f.Names {
		if i := slices.Index(in.Inputs, name); i >= 0 {
			places = append(places, i)
		}
	}
	return places
}

// bind gives the machine some inputs. It returns their worst quality, with Bad
// for one that is unusable, and whether each has had a reading.
func (in *inputs) bind(g *Group, places []int) (worst tag.Quality, complete bool) {
	for _, place := range places {
		e := &g.Latest[place]
		if e.Seq == 0 {
			return tag.Bad, false
		}
		if worst = max(worst, e.Quality); !e.Usable() {
			worst = max(worst, tag.Bad)
		}
		in.machine.Set(in.Inputs[place], e.Value.Value)
	}
	return worst, true
}

func (in *inputs) anyChanged(places []int) bool {
	return slices.ContainsFunc(places, func(place int) bool { return in.changed[place] })
}

// runner adds the groups to a set.
type runner struct {
	timeline.Runner
	in *inputs
}

// Add keeps the value of a late reading, if its input has no newer one. A set
// point may come with the time at which it was last changed.
func (r runner) Add(key int, e *timeline.Event) bool {
	if r.Runner.Add(key, e) {
		return true
	}
	for _, place := range r.in.InputsOf(e.Tag) {
		if latest := &r.in.group(key).Latest[place]; latest.Seq == 0 || e.At >= latest.At {
			*latest = *e
		}
	}
	return false
}

func (r runner) Save(to *gob.Encoder) error {
	if err := r.Runner.Save(to); err != nil {
		return err
	}
	return to.Encode(r.in.groups)
}

func (r runner) Load(from *gob.Decoder) error {
	if err := r.Runner.Load(from); err != nil {
		return err
	}
	return from.Decode(&r.in.groups)
}
