package stream

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream/internal/check"
)

// maxTags bounds the tags that one stream keeps anything for.
const maxTags = 1_000_000

// grouping says what the tags of a group have in common.
type grouping struct{ Tag, Asset, Property, Unit bool }

// identity keeps values in different units apart, when an edit changes the unit.
type identity struct{ name, unit string }

// known is a tag that the stream has selected.
type known struct {
	id     int
	tag    *message.Tag
	series *message.Series // nil until it has a reading in this run
	group  int             // -1 if the operator has no use for it
	inputs []int
	rule   *check.Rule
	state  check.State
	routes []bool // whose selectors take it
	// discarded says that an edit threw away what was open of it.
	discarded bool
}

// MixesAssets reports whether a group may hold the tags of several assets.
func (d *Definition) MixesAssets() bool { return !d.grouping.Tag && !d.grouping.Asset }

// AssetKey is the same for all the tags that `group_by: asset` can bring together.
// A tag without an asset is with the others of its folder.
func AssetKey(t *message.Tag) string { return cmp.Or(t.Asset, localName(t.Feature), path.Dir(t.Name)) }

func assetOf(t *message.Tag) string { return cmp.Or(t.Asset, t.Feature) }

func propertyOf(t *message.Tag) string { return cmp.Or(t.PropertyLabel, localName(t.Property)) }

func localName(iri string) string { return iri[strings.LastIndexAny(iri, "/#:")+1:] }

// groupOf describes a tag's group as a tag, or returns nil if it has none.
func (by grouping) groupOf(t *message.Tag) *message.Tag {
	if by.Tag {
		return t
	}
	g := &message.Tag{Site: t.Site, Base: t.Base}
	var parts []string
	if by.Asset {
		g.Asset, g.Feature, g.Origin = t.Asset, t.Feature, t.Feature
		parts = append(parts, AssetKey(t))
	}
	if by.Property {
		if t.Property == "" {
			return nil
		}
		g.Property, g.PropertyLabel, g.Origin = t.Property, t.PropertyLabel, cmp.Or(g.Origin, t.Property)
		parts = append(parts, propertyOf(t))
	}
	if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "." }); len(parts) == 0 {
		parts = append(parts, t.Site)
	}
	if g.Label = strings.Join(parts, " "); by.Unit && t.Unit != "" {
		g.Unit, g.Symbol, parts = t.Unit, t.Symbol, append(parts, localName(t.Unit))
	}
	g.Name = strings.Join(parts, "/")
	return g
}

// lookUp returns a series' tag, or nil if the stream does not select it.
func (e *Engine) lookUp(s *message.Series) *known {
	t, seen := e.bySeries[s]
	if seen {
		return t
	}
	if len(e.bySeries) > 2*maxTags {
		clear(e.bySeries)
	}
	if t = e.bind(&s.Tag); t != nil {
		delete(e.bySeries, t.series)
		t.series = s
	}
	e.bySeries[s] = t
	return t
}

// bind works out all that depends only on a tag's description.
func (e *Engine) bind(described *message.Tag) *known {
	d := e.definition
	var inputs []int
	for i, in := range d.inputs {
		if in.matches(described) {
			inputs = append(inputs, i)
		}
	}
	if !d.Select.selects(described) || len(d.inputs) > 0 && len(inputs) == 0 {
		return nil
	}
	t := e.byName[identity{described.Name, described.Unit}]
	if t == nil {
		if len(e.tags) >= maxTags {
			e.fail(errTooManyTags)
			return nil
		}
		t = e.addTag(described)
	}
	t.tag, t.inputs, t.rule, t.routes = described, inputs, nil, t.routes[:0]
	for i := range d.Checks {
		if d.Checks[i].selects(described) {
			t.rule = cmp.Or(t.rule, new(check.Rule))
			t.rule.Extend(&d.Checks[i].Rule)
		}
	}
	for i := range d.Route {
		t.routes = append(t.routes, d.Route[i].Select.selects(described))
	}
	if t.group = -1; e.runner != nil {
		if g := d.grouping.groupOf(described); g != nil {
			t.group = e.addGroup(g)
			e.noteInputs(t)
		}
	}
	return t
}

func (e *Engine) addTag(described *message.Tag) *known {
	t := &known{id: len(e.tags), tag: described, group: -1}
	e.byName[identity{described.Name, described.Unit}], e.tags = t, append(e.tags, t)
	return t
}

func (e *Engine) addGroup(g *message.Tag) int {
	id, found := e.groupIDs[identity{g.Name, g.Unit}]
	if !found {
		id = len(e.groups)
		e.groupIDs[identity{g.Name, g.Unit}], e.groups = id, append(e.groups, g)
	} else if e.definition.grouping.Tag {
		e.groups[id] = g
	}
	return id
}

// Members returns the names of the tags that have gone into each group so far, by
// the name of a Result's Of.
func (e *Engine) Members() map[string][]string {
	members := map[string][]string{}
	for _, t := range e.tags {
		name := t.tag.Name
		if t.group >= 0 {
			name = e.groups[t.group].Name
		}
		members[name] = append(members[name], t.tag.Name)
	}
	return members
}

type inputOf struct{ group, input int }

// noteInputs warns of two tags of a group that answer to one name.
func (e *Engine) noteInputs(t *known) {
	for _, i := range t.inputs {
		if other := e.answering[inputOf{t.group, i}]; other != "" && other != t.tag.Name {
			e.failf("both %s and %s stand for %s, which takes the later reading of the two; tell them apart under inputs", other, t.tag.Name, e.definition.inputs[i].name)
		}
		e.answering[inputOf{t.group, i}] = t.tag.Name
	}
}
