package host

import (
	"cmp"
	"fmt"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/sparkplug/internal/payload"
	"github.com/taglift/taglift/tag"
)

// maxReadings bounds the weight of what one payload expands to.
const maxReadings = 500_000

// reader turns one birth or data message into readings.
type reader struct {
	*Host
	node    *node
	unit    *unit
	message *received

	readings              []tag.Reading
	values                []payload.Member // scratch
	spent                 int              // of maxReadings
	problem               error            // the first
	unresolved, transient int
}

// traits are what a metric hands down to its members.
type traits struct {
	time                  time.Time
	quality               tag.Quality
	status                uint32
	historical, transient bool
	doubtful              bool
}

// read emits the values of a birth or of data. A metric that cannot be read is
// Bad and makes the payload a dead letter, but does not stop the others.
func (h *Host) read(n *node, u *unit, m *received) {
	r := &reader{Host: h, node: n, unit: u, message: m, readings: make([]tag.Reading, 0, len(m.content.Metrics))}
	var before *field
	if m.verb == birth {
		before = u.metrics
		h.forget(u)
		u.born, u.metrics = true, new(field)
		if m.device == "" {
			r.define(m.content.Metrics)
		}
	}
	for i := range m.content.Metrics {
		r.metric(u.metrics, &m.content.Metrics[i], traits{time: m.content.Time}, model{})
	}
	if before != nil {
		r.retire(before)
	}
	if len(r.readings) > 0 {
		h.out.Emit(southbound.Event{Readings: r.readings, Current: m.verb == birth})
	}
	if r.problem != nil {
		h.reject(m, r.problem)
	}
	if r.transient > 0 {
		h.out.Count("transient_metrics", r.transient)
	}
	if r.unresolved > 0 {
		const reason = "data has metrics that the birth does not declare"
		h.out.Count("unresolved_metrics", r.unresolved)
		h.openGap(u, m.at, reason)
		h.warn(u, reason+"; they are left out until the next birth")
		n.wanted = true
	}
}

// metric reads a metric, which is a child of parent.
func (r *reader) metric(parent *field, m *payload.Metric, t traits, model model) {
	if m.Template != nil && m.Template.IsDefinition {
		return
	}
	var f *field
	var err error
	if r.message.verb == birth {
		f, err = r.declare(parent, m, model)
	} else if f = parent.resolve(m); f == nil {
		r.unresolved++
	}
	if f != nil && err == nil {
		err = r.describe(f, m.Unit, m.Description)
	}
	if err != nil {
		r.fail(m, err)
	}
	if f == nil || f.housekeeping {
		return
	}

	datatype := cmp.Or(m.Type, f.datatype)
	t.inherit(m)
	t.doubtful = t.doubtful || m.Name == "" && (r.unit.doubtful || datatype != f.datatype)
	switch {
	case m.Template != nil && !m.Null && (datatype == payload.TemplateType || datatype == payload.Unknown):
		r.instance(f, m.Template, t, cmp.Or(m.Template.Ref, model.ref))
	case t.transient && !r.config.KeepTransient && !r.listed[f.address]:
		r.transient++
	case m.Null, !m.HasValue() && m.HasQuality:
		r.blank(f, t)
	case m.HasValue():
		if err := r.value(f, m, datatype, t); err != nil {
			r.problem = cmp.Or(r.problem, fmt.Errorf("%s: %w", join(f.address, f.member), err))
			t.quality = tag.Bad
			r.blank(f, t)
		}
	case r.message.verb == birth || !m.HasProperties:
		t.quality = tag.Bad // It has neither a value nor a reason to lack one.
		r.blank(f, t)
	}
}

func (t *traits) inherit(m *payload.Metric) {
	t.time = cmp.Or(m.Time, t.time)
	t.historical, t.transient = t.historical || m.Historical, t.transient || m.Transient
	if m.HasQuality {
		t.quality, t.status = quality(m.Quality), m.Quality
	}
}

// quality reads the Quality property. Sparkplug takes 0 and 192 from OPC DA,
// whose other codes some nodes pass on.
func quality(code uint32) tag.Quality {
	switch {
	case code == 500:
		return tag.Stale
	case code>>6 == 3:
		return tag.Good
	case code>>6 == 1:
		return tag.Uncertain
	}
	return tag.Bad
}

// instance reads a template's members and parameters.
func (r *reader) instance(f *field, instance *payload.Template, t traits, ref string) {
	d := cmp.Or(r.node.templates[ref], &definition{})
	for i := range instance.Metrics {
		r.metric(f, &instance.Metrics[i], t, d.members[instance.Metrics[i].Name])
	}
	for _, p := range instance.Parameters {
		p.Name = parameterPrefix + p.Name
		r.metric(f, &p, t, d.members[p.Name])
	}
	if r.message.verb != birth {
		return
	}
	for _, p := range d.defaults {
		if !r.spend(1) {
			return
		}
		if p.Name = parameterPrefix + p.Name; f.byName[p.Name] == nil {
			r.metric(f, &p, t, model{})
		}
	}
}

// value adds the readings of a scalar, an array or a data set.
func (r *reader) value(f *field, m *payload.Metric, datatype payload.Type, t traits) (err error) {
	if !r.spend(0) {
		return nil
	}
	if r.values, err = m.Values(r.values[:0], datatype); err != nil {
		return err
	}
	same := len(r.values) == len(f.current)
	for i := range r.values {
		name := join(f.member, r.values[i].Name)
		if !r.spend(weigh(name)) {
			return nil
		}
		r.values[i].Name, same = name, same && name == f.current[i]
	}
	if !same && !t.historical {
		if err := r.reshape(f, t); err != nil {
			return err
		}
	}
	for _, v := range r.values {
		r.add(f, v.Name, v.Value, t)
	}
	return nil
}

// reshape makes r.values the current members of f, and the others Stale.
func (r *reader) reshape(f *field, t traits) error {
	names := make([]string, len(r.values))
	for i, v := range r.values {
		names[i] = v.Name
	}
	if err := r.charge(f.weighMembers(names) - f.weighMembers(f.current)); err != nil {
		return err
	}
	if len(f.current) > 0 {
		kept := make(map[string]bool, len(names))
		for _, name := range names {
			kept[name] = true
		}
		for _, name := range f.current {
			if !kept[name] {
				r.stale(f, name, t.time)
			}
		}
	}
	f.current = names
	return nil
}

// weighMembers leaves out a scalar's one member, which its field has paid for.
func (f *field) weighMembers(members []string) (weight int) {
	for _, member := range members {
		if member != f.member {
			weight += weigh(member)
		}
	}
	return weight
}

// blank adds a reading without a value for each member that f is known to have.
func (r *reader) blank(f *field, t traits) {
	if len(f.current) == 0 && len(f.byName) == 0 && !f.datatype.HasMembers() {
		if !t.historical {
			f.current = []string{f.member}
		}
		r.add(f, f.member, tag.Value{}, t)
	} else if r.spend(0) {
		f.walk(func(f *field) {
			if r.spend(max(1, len(f.current))) {
				for _, member := range f.current {
					r.add(f, member, tag.Value{}, t)
				}
			}
		})
	}
}

// retire makes Stale what the last birth had and this one lacks.
func (r *reader) retire(before *field) {
	kept := map[[2]string]bool{}
	r.unit.metrics.walk(func(f *field) {
		for _, member := range f.current {
			kept[[2]string{f.address, member}] = true
		}
	})
	before.walk(func(f *field) {
		for _, member := range f.current {
			if !kept[[2]string{f.address, member}] {
				r.stale(f, member, r.message.content.Time)
			}
		}
	})
}

func (r *reader) stale(f *field, member string, at time.Time) {
	r.add(f, member, tag.Value{}, traits{time: cmp.Or(at, r.message.at), quality: tag.Stale})
}

func (r *reader) add(f *field, member string, value tag.Value, t traits) {
	if t.doubtful && t.quality == tag.Good {
		t.quality = tag.Uncertain
	}
	r.readings = append(r.readings, tag.Reading{
		Address: f.address, Member: member, Value: value, Meta: f.meta,
		Time: t.time, Quality: t.quality, Status: t.status, Historical: t.historical,
	})
}

// spend counts towards maxReadings, and reports whether there was room.
func (r *reader) spend(weight int) bool {
	if r.spent = min(r.spent+weight, maxReadings+1); r.spent > maxReadings && r.problem == nil {
		r.problem = fmt.Errorf("the payload has more than %d values", maxReadings)
	}
	return r.spent <= maxReadings
}

func (r *reader) fail(m *payload.Metric, err error) {
	if r.problem == nil {
		r.problem = fmt.Errorf("metric %.100q: %w", m.Name, err)
	}
}
