package mapping

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping/internal/unit"
)

// maxRows bounds the tags of the table, once instances are expanded.
const maxRows = 1_000_000

// row is a tag of the table: a line of it, a signal of an instance, or both.
type row struct {
	address
	line     int     // its own, or else its instance's
	plain    bool    // it has a line of its own
	instance int     // the line of its instance, or 0
	signal   *signal // nil unless it has an equipment type
	name     string  // its own, a rule's, or one made from its address
	cells    cells   // from the table and its type
	ruled    cells   // those, and then a rule's
	rule     int     // from 1
}

// loadRow takes the cells of a line, as they are written.
func (l *loader) loadRow(line int, written cells) {
	switch source := written.text(colSource); {
	case source == "":
		l.failAt(line, nil)(colSource, errors.New("is empty"))
	case !slices.Contains(l.sources, source):
		l.report.Errorf(l.table, line, "there is no source %q%s", source, suggest.Hint(source, l.sources))
	}
	equipment, name, isOne := strings.Cut(written.text(colEquipment), "/")
	signals, isType := l.equipment[equipment]
	switch at := slices.IndexFunc(signals, func(s *signal) bool { return isOne && s.name == name }); {
	case !isType:
		l.reportUnknownType(line, equipment)
		l.place(&row{line: line, plain: true}, written)
	case !isOne:
		l.loadInstance(line, written, signals)
	case at < 0:
		var names []string
		for _, s := range signals {
			names = append(names, s.name)
		}
		l.report.Errorf(l.table, line, "equipment: %s has no signal %q%s", equipment, name, suggest.Hint(name, names))
	default:
		typed := cell{column: colEquipment, text: equipment, from: FromEquipment}
		l.place(&row{line: line, plain: true, signal: signals[at]}, slices.Concat(cells{typed}, written, signals[at].fixed()))
	}
}

// reportUnknownType speaks once of each text that names no equipment type.
func (l *loader) reportUnknownType(line int, name string) {
	if name == "" || l.unknownTypes[name] {
		return
	}
	l.unknownTypes[name] = true
	if best, ok := suggest.Closest(name, slices.Sorted(maps.Keys(l.equipment))); ok {
		l.report.Errorf(l.table, line, "there is no equipment type %q; did you mean %q?", name, best)
	} else {
		l.report.Warnf(l.table, line, "there is no equipment type %q, so each row that names it is one tag", name)
	}
}

func (l *loader) loadInstance(line int, instance cells, signals []*signal) {
	if len(signals) > 0 && !slices.ContainsFunc(signals, (*signal).isRead) {
		s := signals[0]
		l.report.Errorf(l.table, line, "equipment: no signal of %s has an address; give each tag a row, with a signal such as %q", s.equipment, s.equipment+"/"+s.name)
	}
	for _, s := range signals {
		if !s.isRead() {
			continue
		}
		written, err := s.expand(instance)
		if err != nil {
			l.report.Errorf(l.table, line, "signal %s: %v", s.name, err)
		}
		if err != nil || !l.place(&row{line: line, instance: line, signal: s}, written) {
			return // The other signals would say the same.
		}
	}
}

// failAt reports the wrong cells of a line, or of one of its signals.
func (l *loader) failAt(line int, s *signal) func(column, error) {
	return func(c column, err error) {
		if s != nil {
			l.report.Errorf(l.table, line, "signal %s: %s: %v", s.name, columnNames[c], err)
		} else {
			l.report.Errorf(l.table, line, "%s: %v", columnNames[c], err)
		}
	}
}

// understand leaves out the cells that are wrong. It reuses written.
func (l *loader) understand(written cells, fail func(column, error)) cells {
	understood := written[:0]
	for _, c := range written {
		c, err := l.recognise(c)
		if err == nil && c.column == colTemplate {
			err = l.loadTemplate(c.text)
		}
		if err != nil {
			fail(c.column, err)
		} else {
			understood = append(understood, c)
		}
	}
	return understood
}

// place adds a tag, or joins a row to the signal that it overrides.
func (l *loader) place(r *row, written cells) (ok bool) {
	fail := l.failAt(r.line, r.signal)
	r.address = written.address()
	r.cells = slices.DeleteFunc(l.understand(written, fail), func(c cell) bool { return c.column < colName })
	r.cells = append(make(cells, 0, len(r.cells)), r.cells...) // Spare room would be kept for each row.
	switch first := l.byAddress[r.address]; {
	case !slices.Contains(l.sources, r.source):
	case r.address.address == "":
		fail(colAddress, errors.New("is empty"))
	case first == nil && len(l.rows) >= maxRows:
		l.report.Errorf(l.table, 0, "there are more than %d tags, which is the limit", maxRows)
	case first == nil:
		l.rows, l.byAddress[r.address] = append(l.rows, r), r
		return true
	case !first.plain && r.signal == nil:
		first.line, first.plain, first.cells = r.line, true, slices.Concat(r.cells, first.cells)
		return true
	case !r.plain && first.signal == nil:
		first.instance, first.signal, first.cells = r.instance, r.signal, slices.Concat(first.cells, r.cells)
		return true
	default:
		l.report.Errorf(l.table, r.line, "%s of %s is already on %s", strings.TrimSpace(r.address.address+" "+r.member), r.source, first.where())
	}
	l.specify(r.cells, nil, fail)
	return false
}

func (r *row) where() string {
	if r.plain {
		return fmt.Sprint("line ", r.line)
	}
	return fmt.Sprintf("line %d, as the signal %s", r.line, r.signal.name)
}

// finishRow applies the rules to a row, checks the result and names it.
func (l *loader) finishRow(r *row) {
	id := &identity{source: r.source, address: r.address.address, member: r.member}
	r.ruled, r.rule = l.resolve(id)
	cs := r.ruled
	if given := cs.text(colUnit); given != "" {
		if _, known := l.units[given]; !known {
			if u, err := unit.Lookup(given); err == nil {
				l.units[given] = u
			}
		}
	}
	l.specify(cs, nil, l.failAt(r.line, r.signal))
	if cs.text(colConvertTo) != "" && cs.text(colUnit) == "" {
		l.report.Warnf(l.table, r.line, "convert_to has no unit to convert from, unless the device gives one")
	}
	if given := cs.get(colUnit); given.isIRI && strings.HasPrefix(given.text, unit.Unit{}.IRI()) {
		if _, err := l.lookUpUnit(given.text); err != nil {
			l.report.Warnf(l.table, r.line, "unit: it is written out unchecked: %v", err)
		}
	}
	r.name = wantedName(id, cs)
	if first := l.byName[r.name]; first != nil {
		l.report.Errorf(l.table, r.line, "the name %q is already taken on %s", r.name, first.where())
	} else if stream, ok := l.reservedBy(r.name); ok {
		l.report.Errorf(l.table, r.line, "names that start with %q belong to the stream %s", stream+"/", stream)
	} else {
		l.byName[r.name] = r
	}
}
