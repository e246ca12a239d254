package message

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/jsonld"
)

// jsonRenderer writes readings as JSON-LD. Its plans are what package jsonld
// writes for a reading of stand-ins, cut where they stand.
type jsonRenderer struct {
	binder
	plans map[jsonKey]*jsonPlan // nil for what only the plain way can write

	shape, nodes []byte
	merged       []*jsonPlan
	context      []definition
}

// jsonKey is all that a reading's JSON depends on, other than its terms' text.
type jsonKey struct {
	planKey
	shape string
}

type jsonPlan struct {
	context []definition
	// fragments has a hole between each two: a variable's place, or scopeHole.
	fragments []string
	holes     []int
}

// definition is a member of a context.
type definition struct{ name, text string }

const (
	scopeHole = -1
	// mark is on both sides of a hole. IRIs and blank node labels may hold it.
	mark = "\U000EFFFD"
)

// appendReadings reports false, and appends nothing, if it cannot write them all.
func (r *jsonRenderer) appendReadings(b []byte, m *Message) ([]byte, bool) {
	r.nodes, r.merged, r.context = r.nodes[:0], r.merged[:0], r.context[:0]
	for i := range m.Readings {
		plan := r.planFor(m, &m.Readings[i])
		if plan == nil || !r.merge(plan) {
			return b, false
		}
		r.nodes = append(r.nodes, plan.fragments[0]...)
		for j, hole := range plan.holes {
			if hole == scopeHole {
				r.nodes = strconv.AppendInt(r.nodes, int64(i), 10)
			} else {
				r.nodes = rdf.AppendQuoted(r.nodes, r.terms[hole].Value())
			}
			r.nodes = append(r.nodes, plan.fragments[j+1]...)
		}
	}
	if len(r.nodes) == 0 {
		return b, false
	}
	b = append(b, `{"@context":{`...)
	for _, d := range r.context {
		b = append(b, d.text...)
	}
	b = append(b[:len(b)-1], `},"graph":[`...)
	return append(append(b, r.nodes[:len(r.nodes)-1]...), "]}\n"...), true
}

// merge adds a plan's context to the message's, unless they disagree on a name.
func (r *jsonRenderer) merge(plan *jsonPlan) bool {
	if slices.Contains(r.merged, plan) {
		return true
	}
	earlier := r.context
	for _, d := range plan.context {
		if i := slices.IndexFunc(earlier, func(old definition) bool { return old.name == d.name }); i < 0 {
			r.context = append(r.context, d)
		} else if earlier[i] != d {
			return false
		}
	}
	r.merged = append(r.merged, plan)
	return true
}

// planFor binds a reading, and returns its plan.
func (r *jsonRenderer) planFor(m *Message, reading *Reading) *jsonPlan {
	template := reading.Series.template
	key := planKey{template, template.boundBy(reading)}
	r.bind(m, reading, key.bound)
	r.shape = r.shape[:0]
	for rest := r.used; rest != 0; rest &= rest - 1 {
		switch t := &r.terms[bits.TrailingZeros64(uint64(rest))]; {
		case t.Kind() == rdf.KindIRI:
		case t.Kind() != rdf.KindLiteral, t.Language() != "":
			return nil
		case t.Datatype() == rdf.XSDBoolean:
			r.shape = rdf.AppendQuoted(r.shape, t.Value())
		default:
			r.shape = append(r.shape, t.Datatype()...)
		}
		r.shape = append(r.shape, ' ')
	}
	plan, known := r.plans[jsonKey{key, string(r.shape)}]
	if !known {
		if r.plans == nil || len(r.plans) == maxPlans {
			r.plans = map[jsonKey]*jsonPlan{}
		}
		plan = r.newPlan(key)
		r.plans[jsonKey{key, string(r.shape)}] = plan
	}
	return plan
}

func (r *jsonRenderer) newPlan(key planKey) *jsonPlan {
	t := key.template
	quads := t.instantiate(nil, t.reading, key.bound, mark+strconv.Itoa(scopeHole)+mark, func(v variable) rdf.Term {
		i := t.indexOf(v.name)
		standIn := "x:" + mark + strconv.Itoa(i) + mark
		switch term := r.terms[i]; term.Datatype() {
		case "":
			return rdf.IRI(standIn)
		case rdf.XSDBoolean:
			return term
		default:
			return rdf.Literal(standIn, term.Datatype())
		}
	})
	// A key depends on its predicate's text, and two of them might be the same.
	variableKey := slices.ContainsFunc(quads, func(q rdf.Quad) bool { return strings.Contains(q.Predicate.Value(), mark) })
	var text bytes.Buffer
	if variableKey || strings.Contains(fmt.Sprint(t.triples)+string(r.shape), mark) || jsonld.NewWriter(&text, rdf.Options{}).WriteMessage(quads) != nil {
		return nil
	}
	return cutJSON(text.Bytes())
}

// cutJSON makes a plan of a document, which it trusts. Each definition, and the
// nodes, end in a comma.
func cutJSON(text []byte) *jsonPlan {
	var document struct {
		Context json.RawMessage `json:"@context"`
		Graph   json.RawMessage `json:"graph"`
	}
	if _ = json.Unmarshal(text, &document); document.Graph == nil {
		return &jsonPlan{fragments: []string{""}}
	}
	var plan jsonPlan
	members := json.NewDecoder(bytes.NewReader(document.Context))
	for _, _ = members.Token(); members.More(); {
		var value json.RawMessage
		name, _ := members.Token()
		_ = members.Decode(&value)
		plan.context = append(plan.context, definition{fmt.Sprint(name), fmt.Sprintf("%q:%s,", name, value)})
	}
	parts := strings.Split(string(document.Graph[1:len(document.Graph)-1])+",", mark)
	for i := 1; i < len(parts); i += 2 {
		hole, _ := strconv.Atoi(parts[i])
		if hole != scopeHole {
			parts[i-1], parts[i+1] = strings.TrimSuffix(parts[i-1], `"x:`), parts[i+1][len(`"`):]
		}
		plan.fragments, plan.holes = append(plan.fragments, parts[i-1]), append(plan.holes, hole)
	}
	plan.fragments = append(plan.fragments, parts[len(parts)-1])
	return &plan
}
