package mapping

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/rdf"
)

// column is one of the tag table's.
type column int

const (
	colSource column = iota
	colAddress
	colMember
	colName
	colLabel
	colAsset
	colProperty
	colUnit
	colConvertTo
	colDatatype
	colLength
	colByteOrder
	colScale
	colOffset
	colDeadband
	colHeartbeat
	colEvery
	colStates
	colEquipment
	colTemplate
	columnCount
)

var columnNames = [columnCount]string{
	"source", "address", "member", "name", "label", "asset", "property", "unit", "convert_to", "datatype",
	"length", "byte_order", "scale", "offset", "deadband", "heartbeat", "every", "states", "equipment", "template",
}

// findColumn reads a heading, however it is spaced or capitalised. For one of
// the user's own it returns columnCount, and -1 for an unknown one.
func findColumn(heading string) (c column, name string) {
	name = strings.Join(strings.Fields(strings.ReplaceAll(heading, "-", " ")), "_")
	if lower := strings.ToLower(name); strings.HasPrefix(lower, ownPrefix) {
		return columnCount, lower
	}
	return column(slices.IndexFunc(columnNames[:], func(known string) bool {
		return strings.EqualFold(strings.ReplaceAll(known, "_", ""), strings.ReplaceAll(name, "_", ""))
	})), name
}

// cell is what a row or a rule says for one column.
type cell struct {
	column column
	own    string // the column's name, if it is the user's own
	text   string
	isIRI  bool
}

// cells are the filled columns of a tag. The first cell of a column counts.
type cells []cell

func (cs cells) get(c column) cell {
	for _, cell := range cs {
		if cell.column == c {
			return cell
		}
	}
	return cell{column: c}
}

func (cs cells) text(c column) string { return cs.get(c).text }

var (
	prefixedName = regexp.MustCompile(`^([a-z][a-zA-Z0-9_-]*):([^\s:]\S*)$`)
	iriScheme    = regexp.MustCompile(`^(https?://|urn:)`)
)

// newCell recognises an IRI or a prefixed name, in the columns that take one.
func (m *Mapping) newCell(c column, own, text string) (cell, error) {
	result := cell{column: c, text: text}
	if c == columnCount {
		result.own = own
	}
	if c != colAsset && c != colProperty && c != colUnit {
		return result, nil
	}
	parts := prefixedName.FindStringSubmatch(text)
	switch {
	case strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">"):
		result.text, result.isIRI = text[1:len(text)-1], true
	case iriScheme.MatchString(text):
		result.isIRI = true
	case parts != nil && (c != colUnit || parts[1] != "unece" && parts[1] != "ucum"):
		var names []string
		for _, prefix := range m.prefixes {
			if names = append(names, prefix.Name); prefix.Name == parts[1] {
				return cell{column: c, text: prefix.IRI + parts[2], isIRI: true}, nil
			}
		}
		if best, ok := suggest.Closest(parts[1], names); ok {
			return result, fmt.Errorf("unknown prefix %q; did you mean %q?", parts[1], best)
		}
		return result, fmt.Errorf("unknown prefix %q; declare it under prefixes in the configuration", parts[1])
	}
	return result, nil
}

// iri returns the cell's IRI, checked.
func (c cell) iri() (string, error) {
	term, err := rdf.ParseIRI(c.text)
	return term.Value(), err
}
