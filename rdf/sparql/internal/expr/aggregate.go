package expr

import "github.com/taglift/taglift/rdf/internal/xsd"

// SetFunction is a kind of aggregate.
type SetFunction uint8

// The set functions, in the order of SetFunctions.
const (
	Count SetFunction = iota
	Sum
	Avg
	Min
	Max
	Sample
	GroupConcat
)

// SetFunctions returns the names of the set functions.
func SetFunctions() []string {
	return []string{"COUNT", "SUM", "AVG", "MIN", "MAX", "SAMPLE", "GROUP_CONCAT"}
}

// Aggregate is a call of a set function.
type Aggregate struct {
	Function  SetFunction
	Distinct  bool
	Argument  *Expr // nil for COUNT(*)
	Separator string
}

// Tally is the state of an Aggregate for one group. The zero value is empty.
type Tally struct {
	count  int
	failed bool
	value  xsd.Value
	text   []byte
}

// TallyBytes is about the size of an empty Tally.
const TallyBytes = xsd.Bytes + 40

// Add takes in a value, and returns by how many bytes the tally grew. COUNT and
// SAMPLE skip an error, and the others become one.
func (a *Aggregate) Add(t *Tally, v *xsd.Value) (grown int) {
	if v.Kind == xsd.None {
		t.failed = t.failed || a.Function != Count && a.Function != Sample
		return 0
	}
	t.count++
	switch a.Function {
	case Sum, Avg:
		if t.count == 1 {
			t.value = xsd.Int(0)
		}
		t.value = xsd.Compute('+', &t.value, v)
	case Min, Max, Sample:
		if t.count == 1 || a.Function == Min && xsd.Order(v, &t.value) < 0 || a.Function == Max && xsd.Order(v, &t.value) > 0 {
			grown = max(0, v.Cost()-t.value.Cost()) * 16
			t.value = *v
		}
	case GroupConcat:
		before := len(t.text)
		if t.count > 1 {
			t.text = append(t.text, a.Separator...)
		}
		t.failed = t.failed || !v.IsLiteral() && !isIRI(v)
		t.text = append(t.text, v.Lexical()...)
		grown = len(t.text) - before
	}
	return grown
}

// Result returns the aggregate's value.
func (a *Aggregate) Result(t *Tally) xsd.Value {
	switch {
	case t.failed:
		return xsd.Value{}
	case a.Function == Count, t.count == 0 && (a.Function == Sum || a.Function == Avg):
		return xsd.Int(t.count)
	case a.Function == Avg:
		return xsd.Compute('/', &t.value, new(xsd.Int(t.count)))
	case a.Function == GroupConcat:
		return xsd.Text(string(t.text))
	}
	return t.value
}
