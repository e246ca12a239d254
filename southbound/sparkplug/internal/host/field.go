package host

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/taglift/taglift/southbound/sparkplug/internal/payload"
	"github.com/taglift/taglift/tag"
)

// parameterPrefix sets a template's parameters apart from its members.
const parameterPrefix = "param:"

// field is what a birth declared of a metric or of a template's member. A
// unit's metrics are the children of a root, whose address is "".
type field struct {
	address, member string
	datatype        payload.Type
	meta            *tag.Meta
	housekeeping    bool
	// current has the members of its current value, to see which ones vanish.
	current []string

	byName  map[string]*field
	byAlias map[uint64]*field // nil for an alias that two children claim
}

// walk visits f and the fields below it, in the order of their names.
func (f *field) walk(visit func(*field)) {
	visit(f)
	if len(f.byName) > 0 {
		for _, name := range slices.Sorted(maps.Keys(f.byName)) {
			f.byName[name].walk(visit)
		}
	}
}

// resolve returns the child that a data message's metric stands for, or nil if
// the birth does not say for certain.
func (f *field) resolve(m *payload.Metric) *field {
	var aliased *field
	if m.HasAlias {
		aliased = f.byAlias[m.Alias]
	}
	if m.Name == "" {
		return aliased
	}
	if named := f.byName[m.Name]; aliased == nil || aliased == named {
		return named
	}
	return nil
}

// weigh returns what something with these texts counts towards the limits, so
// that they bound memory as well as numbers.
func weigh(texts ...string) int {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	return 1 + size/256
}

// charge counts weight, which may be negative, against the host's limit.
func (r *reader) charge(weight int) error {
	if weight > r.config.MaxMetrics-r.weight {
		return fmt.Errorf("the source has more than %d metrics", r.config.MaxMetrics)
	}
	r.weight += weight
	r.unit.weight += weight
	return nil
}

// declare returns the child of parent that a birth's metric names, and adds it
// if it is new. model is what a template's definition says of it.
func (r *reader) declare(parent *field, m *payload.Metric, model model) (*field, error) {
	f := parent.byName[m.Name]
	if f == nil {
		var err error
		if f, err = r.newField(parent, m.Name); err != nil {
			return nil, err
		}
		if parent.byName == nil {
			parent.byName, parent.byAlias = map[string]*field{}, map[uint64]*field{}
		}
		parent.byName[m.Name] = f
	}
	f.datatype = cmp.Or(m.Type, f.datatype, model.datatype)
	if other, taken := parent.byAlias[m.Alias]; m.HasAlias && taken && other != f {
		parent.byAlias[m.Alias] = nil
	} else if m.HasAlias && !taken {
		parent.byAlias[m.Alias] = f
	}
	if f.meta == nil {
		return f, r.describe(f, model.unit, model.description)
	}
	return f, nil
}

func (r *reader) newField(parent *field, name string) (*field, error) {
	step, err := payload.Step(name)
	if err != nil {
		return nil, err
	}
	f := &field{address: parent.address, member: join(parent.member, step)}
	if parent.address == "" {
		f = &field{address: r.unit.id + "#" + name, housekeeping: isHousekeeping(name, r.message.device != "")}
	}
	if len(f.member) > payload.MaxName {
		return nil, fmt.Errorf("the member's path is longer than %d bytes", payload.MaxName)
	}
	return f, r.charge(weigh(f.address, f.member, name))
}

func join(path, step string) string {
	if path == "" || step == "" {
		return path + step
	}
	return path + "." + step
}

// describe changes a field's unit and description, where they are given.
func (r *reader) describe(f *field, unit, description string) error {
	var old tag.Meta
	if f.meta != nil {
		old = *f.meta
	}
	unit, description = cmp.Or(unit, old.Unit), cmp.Or(description, old.Label)
	if unit == old.Unit && description == old.Label {
		return nil
	}
	if err := r.charge(weigh(unit, description) - weigh(old.Unit, old.Label)); err != nil {
		return err
	}
	f.meta = &tag.Meta{Unit: unit, Label: description}
	return nil
}

// definition is what a template gives to instances that leave something out.
type definition struct {
	members  map[string]model
	defaults []payload.Metric // parameters
}

// model is a member or parameter in a definition.
type model struct {
	datatype          payload.Type
	unit, description string
	ref               string // its own definition, if it is a template
}

// define keeps the definitions in a node's birth.
func (r *reader) define(metrics []payload.Metric) {
	r.node.templates = map[string]*definition{}
	for i := range metrics {
		m := &metrics[i]
		if m.Template == nil || !m.Template.IsDefinition {
			continue
		}
		d, weight := &definition{members: map[string]model{}}, weigh(m.Name)
		for _, member := range m.Template.Metrics {
			model := model{datatype: member.Type, unit: member.Unit, description: member.Description}
			if member.Template != nil {
				model.ref = member.Template.Ref
			}
			d.members[member.Name] = model
			weight += weigh(member.Name, model.unit, model.description, model.ref)
		}
		for _, p := range m.Template.Parameters {
			d.members[parameterPrefix+p.Name] = model{datatype: p.Type}
			weight += weigh(p.Name)
			if values, err := p.Values(nil, p.Type); err == nil && len(values) == 1 {
				d.defaults = append(d.defaults, p)
				weight += weigh(values[0].Value.Text())
			}
		}
		if err := r.charge(weight); err != nil {
			r.fail(m, err)
			continue
		}
		r.node.templates[m.Name] = d
	}
}
