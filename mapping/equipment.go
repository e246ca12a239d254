package mapping

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
)

// Equipment is a type of equipment as the configuration gives it: signals that
// are defined once, and become tags for each row of the table that names the type.
type Equipment struct {
	// Signals holds each signal's columns, which may have placeholders.
	Signals map[string]map[string]string `yaml:"signals" json:"signals"`
}

// signal is one of a type's, with its cells as they were written.
type signal struct {
	equipment, name string
	cells           cells
}

var equipmentName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func checkEquipmentName(name string) error {
	if !equipmentName.MatchString(name) {
		return fmt.Errorf(`the name %q must be 1 to 64 ASCII letters, digits, "-" and "_"`, name)
	}
	return nil
}

// signals returns the type's signals in the order of their names. A cell that is
// wrong is told to fail and left out.
func (e Equipment) signals(equipment string, fail func(signal, heading string, err error)) (signals []*signal) {
	for _, name := range slices.Sorted(maps.Keys(e.Signals)) {
		s := &signal{equipment: equipment, name: name}
		for _, heading := range slices.Sorted(maps.Keys(e.Signals[name])) {
			c, err := signalCell(heading, strings.TrimSpace(e.Signals[name][heading]))
			if err != nil {
				fail(name, heading, err)
			} else if c.text != "" {
				s.cells = append(s.cells, c)
			}
		}
		signals = append(signals, s)
	}
	return signals
}

func signalCell(heading, text string) (cell, error) {
	c, known := headedCell(heading, text)
	switch c.from = FromEquipment; {
	case !known:
		return c, fmt.Errorf("unknown column%s", suggest.Hint(heading, columnNames[colAddress:]))
	case c.column == colSource || c.column == colEquipment:
		return c, errors.New("this comes from the instance's row, so a signal cannot set it")
	}
	_, err := fillPattern(text, func(name string) (string, error) {
		if c, _ := findColumn(name); c < 0 && name != "signal" {
			return "", fmt.Errorf("{%s} is not a column of the instance%s", name, suggest.Hint(name, append(Columns(), "signal")))
		}
		return "1000000000", nil // Any offset suits it.
	})
	return c, err
}

func (l *loader) loadEquipment(key, name string, e Equipment) {
	if err := checkEquipmentName(name); err != nil {
		l.options.Errorf(key, "%v", err)
	} else if len(e.Signals) == 0 {
		l.options.Errorf(key+".signals", `at least one is required, as in {voltage: {address: "{address}/hr:0", unit: V}}`)
	}
	fail := func(signal, heading string, err error) {
		l.options.Errorf(key+".signals."+signal+"."+heading, "%v", err)
	}
	l.equipment[name] = e.signals(name, fail)
	for _, s := range l.equipment[name] {
		// What has no placeholder is checked now, and not again for each instance.
		wrong := func(c column, err error) {
			fail(s.name, columnNames[c], err)
			s.cells = slices.DeleteFunc(s.cells, func(other cell) bool { return other.column == c })
		}
		l.specify(l.understand(s.fixed(), wrong), nil, wrong)
		for _, c := range s.cells {
			l.ownColumns[c.own] = true
		}
	}
}

// fixed returns the cells that are the same for every instance.
func (s *signal) fixed() (fixed cells) {
	for _, c := range s.cells {
		if text, err := fillPattern(c.text, func(string) (string, error) { return "", errUnfilled }); err == nil && c.column > colName {
			c.text = text
			fixed = append(fixed, c)
		}
	}
	return fixed
}

// errUnfilled says that a placeholder stands for an empty cell.
var errUnfilled = errors.New("is empty")

// expand returns the cells of the signal's tag in an instance, as they would be
// written in a row of its own.
func (s *signal) expand(instance cells) (cs cells, err error) {
	cs = make(cells, 0, len(s.cells)+len(instance))
	for _, c := range s.cells {
		// An instance's address, name, label and asset are the whole's. Its other
		// cells are meant for each signal, unless the signal makes its own from them.
		uses := c.column <= colAsset
		c.text, err = fillPattern(c.text, func(name string) (string, error) {
			if name == "signal" {
				return s.name, nil
			}
			wanted, _ := headedCell(name, "")
			uses = uses || wanted.sameColumn(c)
			if given, ok := instance.like(wanted); ok {
				return given.text, nil
			}
			return "", fmt.Errorf("the signal needs {%s}, which %w", name, errUnfilled)
		})
		if err != nil && (c.column == colAddress || !errors.Is(err, errUnfilled)) {
			return nil, fmt.Errorf("%s: %w", c.heading(), err)
		}
		if _, given := instance.like(c); err == nil && (uses || !given) {
			cs = append(cs, c)
		}
	}
	for _, c := range instance {
		_, isSet := cs.like(c)
		if _, isPattern := s.cells.like(c); isSet || isPattern && c.column <= colAsset {
			continue
		}
		switch c.from = FromEquipment; c.column {
		case colName:
			c.text += "/" + s.name
		case colLabel:
			c.text += " " + s.name
		}
		cs = append(cs, c)
	}
	return cs, nil
}

// isRead reports whether the signal gives a tag to every instance. One without
// an address is only for rows that name it.
func (s *signal) isRead() bool { return s.cells.text(colAddress) != "" }

// fillPattern replaces {name}, {name+N} and {name-N}, and undoubles braces.
func fillPattern(pattern string, value func(name string) (string, error)) (string, error) {
	var filled strings.Builder
	for {
		at := strings.IndexAny(pattern, "{}")
		if at < 0 && filled.Len() == 0 {
			return pattern, nil
		} else if at < 0 {
			return filled.String() + pattern, nil
		}
		filled.WriteString(pattern[:at])
		if pattern = pattern[at:]; len(pattern) > 1 && pattern[1] == pattern[0] {
			filled.WriteByte(pattern[0])
			pattern = pattern[2:]
			continue
		}
		name, rest, closed := strings.Cut(pattern[1:], "}")
		if pattern[0] == '}' || !closed {
			return "", errors.New("a brace stands alone; write {{ and }} for a brace")
		}
		name, offset := cutOffset(name)
		text, err := value(name)
		if err == nil && offset != "" {
			text, err = addOffset(text, offset)
		}
		if err != nil {
			return "", err
		}
		filled.WriteString(text)
		pattern = rest
	}
}

func cutOffset(placeholder string) (name, offset string) {
	if at := strings.IndexAny(placeholder, "+-"); at >= 0 {
		return strings.TrimSpace(placeholder[:at]), strings.ReplaceAll(placeholder[at:], " ", "")
	}
	return placeholder, ""
}

const digits = "0123456789"

// addOffset adds to the number in which text ends, and keeps its leading zeros.
func addOffset(text, offset string) (string, error) {
	step, err := strconv.ParseInt(offset, 10, 30)
	if err != nil {
		return "", fmt.Errorf("%q is not an offset such as +4", offset)
	}
	stem := strings.TrimRight(text, digits)
	number, width := text[len(stem):], 0
	n, err := strconv.ParseInt(number, 10, 62)
	if err != nil || n+step < 0 {
		return "", fmt.Errorf("%q does not end in a number to which %s can be added", text, offset)
	}
	if number[0] == '0' {
		width = len(number)
	}
	return fmt.Sprintf("%s%0*d", stem, width, n+step), nil
}

// literal returns the pattern that stands for text itself.
func literal(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")
}
