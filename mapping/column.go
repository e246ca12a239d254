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
type column int8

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
	if at := slices.Index(columnNames[:], heading); at >= 0 {
		return column(at), heading
	}
	name = strings.Join(strings.Fields(strings.ReplaceAll(heading, "-", " ")), "_")
	if lower := strings.ToLower(name); strings.HasPrefix(lower, ownPrefix) {
		return columnCount, lower
	}
	return column(slices.IndexFunc(columnNames[:], func(known string) bool {
		return strings.EqualFold(strings.ReplaceAll(known, "_", ""), strings.ReplaceAll(name, "_", ""))
	})), name
}

// cell is what a row, a signal or a rule says for one column.
type cell struct {
	own       string // the column's name, if it is the user's own
	text      string
	from      Origin // "" for a row
	column    column
	isIRI     bool
	suggested bool // it has no effect
}

// headedCell returns a cell as it is written, and whether there is such a column.
func headedCell(title, text string) (cell, bool) {
	c, name := findColumn(title)
	return heading{c, name}.cell(text), c >= 0
}

func (c cell) heading() string {
	if c.column == columnCount {
		return c.own
	}
	return columnNames[c.column]
}

func (c cell) sameColumn(other cell) bool { return c.column == other.column && c.own == other.own }

// cells are the filled columns of a tag. The first cell of a column counts.
type cells []cell

func (cs cells) get(c column) cell {
	for i := range cs {
		if cs[i].column == c && !cs[i].suggested {
			return cs[i]
		}
	}
	return cell{column: c}
}

// like returns the first cell in the column of another, which may be the user's own.
func (cs cells) like(other cell) (cell, bool) {
	for i := range cs {
		if cs[i].sameColumn(other) {
			return cs[i], true
		}
	}
	return cell{}, false
}

func (cs cells) text(c column) string { return cs.get(c).text }

var (
	prefixedName = regexp.MustCompile(`^([a-z][a-zA-Z0-9_-]*):([^\s:]\S*)$`)
	iriScheme    = regexp.MustCompile(`^(https?://|urn:)`)
)

// recognise finds a suggestion, an IRI or a prefixed name in a cell as it is
// written, in the columns that take one.
func (m *Mapping) recognise(result cell) (cell, error) {
	c, text := result.column, result.text
	result.suggested = (c == colProperty || c == colUnit) && strings.HasSuffix(text, suggestionMark)
	if c != colAsset && c != colProperty && c != colUnit || result.suggested || !strings.ContainsAny(text, ":<") {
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
				result.text, result.isIRI = prefix.IRI+parts[2], true
				return result, nil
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
