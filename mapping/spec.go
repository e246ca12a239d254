package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/mapping/internal/unit"
	"github.com/taglift/taglift/mapping/internal/value"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// spec is a tag's cells, understood.
type spec struct {
	message.Tag // without its name and address
	template    *message.Template
	transform   *value.Transform // nil if values pass as they are
	deadband    *value.Deadband  // nil if every value passes
}

// specify reads a tag's cells, and falls back on meta, which may be nil. A cell
// that is wrong is reported to fail and has no effect.
func (m *Mapping) specify(cs cells, meta *tag.Meta, fail func(column, error)) spec {
	meta = cmp.Or(meta, &tag.Meta{})
	s := spec{template: m.templates[cmp.Or(cs.text(colTemplate), m.template)]}
	s.Site, s.Base, s.Label = m.site, m.base, cmp.Or(cs.text(colLabel), meta.Label)
	iriOf := func(c cell) string {
		iri, err := c.iri()
		if err != nil {
			fail(c.column, err)
		}
		return iri
	}
	if asset := cs.get(colAsset); asset.isIRI {
		s.Feature = iriOf(asset)
	} else if s.Asset = AssetPath(cmp.Or(asset.text, meta.Asset)); s.Asset != "" {
		s.Feature = message.AssetIRI(m.base, s.Asset)
	}
	if property := cs.get(colProperty); property.isIRI {
		s.Property = iriOf(property)
	} else if property.text != "" {
		s.Property, s.PropertyLabel = m.vocabulary+"property/"+message.EscapePath(property.text), property.text
	}
	s.Own = ownBindings(cs, m.ownVariablesOf(s.template))

	t := value.Transform{Datatype: parseRequest(cs, fail).Datatype}
	scale, offset := parseCell(cs, colScale, value.ParseNumber, fail), parseCell(cs, colOffset, value.ParseNumber, fail)
	if scale != nil && scale.Sign() == 0 {
		fail(colScale, errors.New("0 would erase every value; leave it empty for no scaling"))
		scale = nil
	}
	t.Affine = value.NewAffine(scale, offset).Then(m.setUnit(&s, cs, meta, iriOf, fail))
	t.States = parseCell(cs, colStates, value.ParseStates, fail)
	if t.Affine != nil && t.States != nil {
		fail(colStates, errors.New("a tag with states cannot have scale, offset or convert_to"))
	} else if t.Affine == nil && cs.text(colStates) == "" {
		t.States = value.NamedStates(meta.States)
	}
	if t != (value.Transform{}) {
		s.transform = &t
	}

	s.deadband = parseCell(cs, colDeadband, value.ParseDeadband, fail)
	if heartbeat := parseCell(cs, colHeartbeat, parsePeriod, fail); heartbeat > 0 {
		s.deadband = cmp.Or(s.deadband, &value.Deadband{})
		s.deadband.Heartbeat = heartbeat
	}
	return s
}

// setUnit returns the conversion that convert_to asks for, if any.
func (m *Mapping) setUnit(s *spec, cs cells, meta *tag.Meta, iriOf func(cell) string, fail func(column, error)) *value.Affine {
	given := cs.get(colUnit)
	given.text = cmp.Or(given.text, meta.Unit)
	to := parseCell(cs, colConvertTo, m.lookUpUnit, fail)
	if given.text == "" {
		return nil
	}
	from, err := m.lookUpUnit(given.text)
	switch {
	case err == nil:
		s.Unit, s.Symbol = from.IRI(), from.Symbol
	case given.isIRI:
		s.Unit = iriOf(given)
	default:
		fail(colUnit, err)
	}
	if to.Name == "" || s.Unit == "" {
		return nil
	}
	var scale, offset *big.Rat
	if err == nil {
		scale, offset, err = unit.Conversion(from, to)
	}
	if err != nil {
		fail(colConvertTo, err)
		return nil
	}
	s.Unit, s.Symbol = to.IRI(), to.Symbol
	return value.NewAffine(scale, offset)
}

func (m *Mapping) lookUpUnit(text string) (unit.Unit, error) {
	if u, known := m.units[text]; known {
		return u, nil
	}
	return unit.Lookup(text)
}

// ownBindings binds the user's own columns, where the template uses them.
func ownBindings(cs cells, variables []string) (own []message.Binding) {
	for _, c := range cs {
		if c.column == colEquipment {
			c.own = columnNames[colEquipment]
		}
		if c.own == "" || c.text == "" {
			continue
		}
		for _, variable := range variables {
			if strings.EqualFold(variable, c.own) && !slices.ContainsFunc(own, func(b message.Binding) bool { return b.Variable == variable }) {
				own = append(own, message.Binding{Variable: variable, Term: rdf.String(c.text)})
			}
		}
	}
	return own
}

func parseRequest(cs cells, fail func(column, error)) Request {
	return Request{
		Datatype:  parseCell(cs, colDatatype, value.ParseDatatype, fail),
		ByteOrder: parseCell(cs, colByteOrder, parseByteOrder, fail),
		Length:    parseCell(cs, colLength, parseLength, fail),
		Every:     parseCell(cs, colEvery, parsePeriod, fail),
	}
}

// parseCell returns the zero value for a cell that is empty or wrong.
func parseCell[T any](cs cells, c column, parse func(string) (T, error), fail func(column, error)) (zero T) {
	text := cs.text(c)
	if text == "" {
		return zero
	}
	result, err := parse(text)
	if err != nil {
		fail(c, err)
		return zero
	}
	return result
}

func parseByteOrder(text string) (string, error) {
	order := strings.ToUpper(strings.ReplaceAll(text, " ", ""))
	if !slices.Contains([]string{"ABCD", "CDAB", "BADC", "DCBA"}, order) {
		return "", fmt.Errorf("%q is not ABCD, CDAB, BADC or DCBA", text)
	}
	return order, nil
}

func parseLength(text string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 16)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not a whole number from 1 to 65535", text)
	}
	return int(n), nil
}

func parsePeriod(text string) (time.Duration, error) {
	d, err := quantity.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%q %w", text, err)
	}
	return d, nil
}

// AssetPath returns an asset's path as the gateway uses it: without empty parts,
// or space around parts.
func AssetPath(path string) string {
	parts := strings.Split(path, "/")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}
