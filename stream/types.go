package stream

import (
	"fmt"
	"slices"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream/internal/formula"
)

// Expected is a tag that a stream is known to read.
type Expected struct {
	Tag message.Tag
	// Example has the type that its values have in an expression, or is nil for any.
	Example any
}

// CheckTypes reports each expression that cannot work on the given tags, which
// must be all that the stream reads.
func (d *Definition) CheckTypes(tags []Expected, options Options) {
	tags = slices.DeleteFunc(slices.Clone(tags), func(t Expected) bool { return !d.Select.selects(&t.Tag) })
	d.checkWhere("where", tags, options)
	for i := range d.Route {
		d.Route[i].checkWhere(fmt.Sprint("route.", i, ".where"), tags, options)
	}
	for key, f := range d.formulas {
		variables := map[string]any{}
		for _, name := range f.Names {
			variables[name] = nil
			if _, isCalculated := d.Calculate[name]; !isCalculated {
				if examples := examplesOf(tags, newInput(name, d.Inputs[name]).matches); len(examples) == 1 {
					variables[name] = examples[0]
				}
			}
		}
		if _, err := formula.Compile(f.Text, variables); err != nil {
			options.Errorf(key, "by the schema, %v", err)
		}
	}
}

// checkWhere passes a condition that suits any of the tags, as it may pick those itself.
func (f *filter) checkWhere(key string, tags []Expected, options Options) {
	if f.where == nil {
		return
	}
	var err error
	variables := readingVariables()
	for _, example := range examplesOf(tags, f.Select.selects) {
		variables["value"] = example
		if _, err = formula.Compile(f.Where, variables); err == nil {
			return
		}
	}
	if err != nil {
		options.Errorf(key, "by the schema, %v", err)
	}
}

// examplesOf returns one example for each type among some of the tags.
func examplesOf(tags []Expected, matches func(*message.Tag) bool) (examples []any) {
	for i := range tags {
		if matches(&tags[i].Tag) && !slices.Contains(examples, tags[i].Example) {
			examples = append(examples, tags[i].Example)
		}
	}
	return examples
}
