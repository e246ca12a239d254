// Package value turns raw values into the ones that a tag's columns ask for.
package value

import (
	"fmt"

	"github.com/taglift/taglift/tag"
)

// Transform is what is done to each value of a tag, in the order of its fields.
type Transform struct {
	Datatype string // a result of ParseDatatype, or ""
	Affine   *Affine
	States   *States
}

// Apply fails for a value that is not of a kind that the transform can take.
func (t *Transform) Apply(v tag.Value) (tag.Value, error) {
	if v.Kind() == tag.KindNone {
		return v, nil
	}
	if t.Datatype != "" {
		typed, ok := convert(v, t.Datatype)
		if !ok {
			return v, fmt.Errorf("the value %.40q does not fit the datatype %s", v, t.Datatype)
		}
		v = typed
	}
	if t.Affine != nil {
		number, ok := asNumber(v)
		if !ok {
			return v, fmt.Errorf("the value %.40q is not a number, so it cannot be scaled or converted", v)
		}
		v = t.Affine.apply(number)
	}
	if t.States != nil {
		v = t.States.apply(v)
	}
	return v, nil
}
