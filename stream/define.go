package stream

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/stream/internal/aggregate"
	"github.com/taglift/taglift/stream/internal/correlate"
	"github.com/taglift/taglift/stream/internal/formula"
	"github.com/taglift/taglift/stream/internal/graphs"
	"github.com/taglift/taglift/stream/internal/window"
)

// A window can afford to wait for stragglers longer than an alarm can.
const windowLateness, otherLateness = 5 * time.Second, time.Second

// graphPattern is the operation of a pattern of the type graph.
const graphPattern = "a graph pattern"

var identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// definer holds what is only needed while a definition is read.
type definer struct {
	*Definition
	Options
}

// Define reads a definition, and reports what is wrong with it to options. If it
// does, the result must not be run.
func Define(options Options) *Definition {
	d := definer{&Definition{formulas: map[string]*formula.Formula{}}, options}
	options.Decode(&d.settings)
	d.compile("", options)
	for i, pattern := range d.Select.Tags {
		d.uses = append(d.uses, Use{fmt.Sprint("select.tags.", i), pattern, d.Select.tags[i].matchesTag})
	}
	for i := range d.Checks {
		key := d.itemKey("checks", i)
		d.Checks[i].compile(key, options)
		d.Checks[i].Validate(func(below, format string, args ...any) { d.Errorf(join(key, below), format, args...) })
	}
	switch d.operation() {
	case "route":
		for i := range d.Route {
			d.Route[i].compile(d.itemKey("route", i), options)
		}
	case "window":
		d.defineWindow()
	case "calculate":
		d.defineCalculations()
	case "pattern":
		d.Pattern.Parse(options, d.formula)
	case "query", "shapes", graphPattern:
		d.defineGraph()
	}
	d.defineInputs()
	d.defineTime()
	d.defineGrouping()
	return d.Definition
}

// itemKey returns the key of an item of a list. A single one may stand in the list's place.
func (d definer) itemKey(list string, i int) string {
	if key := fmt.Sprint(list, ".", i); i > 0 || d.Has(key) {
		return key
	}
	return list
}

func join(key, below string) string {
	if key == "" || below == "" {
		return key + below
	}
	return key + "." + below
}

// operation returns what the stream does, if anything, and refuses the keys that
// belong to something else.
func (d definer) operation() (operation string) {
	for _, key := range []string{"route", "query", "shapes", "window", "calculate", "pattern"} {
		switch {
		case !d.Has(key), key == "window" && (operation == "query" || operation == "shapes") && !d.Has("aggregate"):
		case operation != "":
			d.Errorf(key, "a stream cannot have both %s and %s; give one a stream of its own, and name the other in its `from`", operation, key)
		default:
			operation = key
		}
	}
	if operation == "pattern" && d.Pattern != nil && d.Pattern.Type == "graph" {
		operation = graphPattern
	}
	tags, rdf := []string{"window", "calculate", "pattern"}, []string{"query", "shapes", graphPattern}
	timed := append(slices.Clip(tags), rdf[:2]...)
	for key, with := range map[string][]string{
		"rollover": tags[:1], "inputs": tags[1:], "group_by": tags, "time": timed, "lateness": timed,
		"data": rdf, "per": rdf, "time_from": rdf, "limits": rdf, "on_fail": rdf[1:2], "severity": rdf[1:2],
	} {
		switch {
		case !d.Has(key), slices.Contains(with, operation), operation == graphPattern && len(with) == len(timed):
		case operation == graphPattern:
			d.Errorf(key, "does not apply to %s", operation)
		default:
			d.Errorf(key, "applies only to a stream with one of %v", with)
		}
	}
	switch {
	case d.Has("aggregate") && !d.Has("window"):
		d.Errorf("window", "is required for aggregate, as in {type: tumbling, size: 1m}")
	case d.Has("checks") && slices.Contains(rdf, operation):
		d.Errorf("checks", "cannot go with %s; give them a stream of their own, and name that in `from`", operation)
	case operation == "" && !slices.ContainsFunc([]string{"select", "where", "checks", "from"}, d.Has):
		d.Errorf("", "says nothing; it needs one of window, calculate, pattern, query, shapes, route, select, where and checks")
	}
	return operation
}

func (d definer) defineGraph() {
	d.graph = &graphs.Spec{Settings: d.Settings, OnReceipt: d.Time == "processing"}
	if d.Window != nil {
		d.window = d.Window.Parse(d.Options)
		d.graph.Window = d.window
	}
	if d.Pattern != nil && d.Pattern.Type == "graph" {
		d.Pattern.Parse(d.Options, nil)
		d.graph.Pattern = d.Pattern
	}
	d.graph.Check(d.Options)
}

func (d definer) defineWindow() {
	d.window = d.Window.Parse(d.Options)
	if len(d.Aggregate) == 0 {
		d.Errorf("aggregate", "is required, as in [avg, min, max, count]")
	}
	for i, name := range d.Aggregate {
		key := fmt.Sprint("aggregate.", i)
		if err := aggregate.Check(name); err != nil {
			d.Errorf(key, "%v", err)
		} else if slices.Index(d.Aggregate, name) < i {
			d.Errorf(key, "%s is given twice", name)
		}
	}
	if d.Has("rollover") && (d.Rollover <= 0 || d.Rollover > 1<<64) {
		d.Errorf("rollover", "must be the number at which the counters wrap to 0, such as 65536")
	}
}

func (d *Definition) functions() *aggregate.Functions {
	return aggregate.NewFunctions(d.Aggregate, d.Rollover)
}

// formula compiles an expression over tags, and notes them as inputs.
func (d definer) formula(key, text string) *formula.Formula {
	f, err := formula.Compile(text, nil)
	if err != nil {
		d.Errorf(key, "%v", err)
		return new(formula.Formula)
	}
	if d.formulas[key] = f; len(f.Names) == 0 {
		d.Errorf(key, "names no tag, so nothing would ever set it off")
	}
	for _, name := range f.Names {
		if _, isCalculated := d.Calculate[name]; !isCalculated {
			in := newInput(name, d.Inputs[name])
			if d.uses = append(d.uses, Use{key, name, in.matches}); !slices.ContainsFunc(d.inputs, func(in input) bool { return in.name == name }) {
				d.inputs = append(d.inputs, in)
			}
		}
	}
	return f
}

func (d definer) defineCalculations() {
	if len(d.Calculate) == 0 {
		d.Errorf("calculate", "needs a tag, as in {power: volts * amps}")
	}
	formulas := map[string]*formula.Formula{}
	for _, name := range slices.Sorted(maps.Keys(d.Calculate)) {
		if !identifier.MatchString(name) || utf8.RuneCountInString(name) > 64 {
			d.Errorf("calculate."+name, `the name must be up to 64 letters, digits and "_", and not start with a digit`)
		}
		formulas[name] = d.formula("calculate."+name, d.Calculate[name].Expr)
	}
	var circular []string
	if d.calculated, circular = correlate.Order(formulas); len(circular) > 0 {
		d.Errorf("calculate."+circular[0], "is calculated from itself, or from a tag that is; to read a measured tag of the same name, give that another under inputs")
	}
}

func (d definer) defineInputs() {
	for name, pattern := range d.Inputs {
		if _, taken := d.Calculate[name]; taken {
			d.Errorf("inputs."+name, "is also the name of a calculated tag")
		} else if pattern == "" {
			d.Errorf("inputs."+name, `needs the name of a tag, such as "*/U_L1"`)
		}
	}
}

func (d definer) defineTime() {
	if d.Time = cmp.Or(d.Time, "event"); d.Time != "event" && d.Time != "processing" {
		d.Errorf("time", "unknown value %q%s", d.Time, suggest.Hint(d.Time, []string{"event", "processing"}))
	}
	key, given := "lateness", d.Lateness
	if d.lateness = otherLateness; d.Window != nil {
		if d.lateness = windowLateness; d.Window.Lateness != nil && given != nil {
			d.Errorf(key, "is also given under window")
		} else if given == nil {
			key, given = "window.lateness", d.Window.Lateness
		}
	}
	if d.Query != "" {
		d.lateness = windowLateness
	}
	if given != nil {
		d.lateness = *given
	} else if d.Time == "processing" {
		d.lateness = 0
	}
	if d.lateness > window.MaxDuration {
		d.Errorf(key, "must be at most 366d")
	}
}

func (d definer) defineGrouping() {
	by, choices := d.GroupBy, []string{"tag", "asset", "property", "site"}
	if len(by) == 0 {
		if by = []string{"tag"}; d.window == nil && d.graph == nil {
			by = []string{"asset"}
		}
	}
	for i, name := range by {
		if key := fmt.Sprint("group_by.", i); !slices.Contains(choices, name) {
			d.Errorf(key, "unknown value %q%s", name, suggest.Hint(name, choices))
		} else if len(by) > 1 && (name == "tag" || name == "site") {
			d.Errorf(key, "%s goes with no other", name)
		}
	}
	d.grouping = grouping{
		Tag: slices.Contains(by, "tag"), Asset: slices.Contains(by, "asset"), Property: slices.Contains(by, "property"), Unit: d.window != nil,
	}
}
