package payload

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound"
)

type delimitedOptions struct {
	Separator string   `yaml:"separator"`
	Columns   []string `yaml:"columns"`
	Header    bool     `yaml:"header"`
	Decimal   string   `yaml:"decimal"`
}

// delimitedFormat makes an array with an object for each line.
type delimitedFormat struct {
	separator    rune
	columns      []string // "" for one that is left out
	header       bool
	decimalComma bool
}

func (o *delimitedOptions) format(options southbound.Options) format {
	separator := cmp.Or(o.Separator, ",")
	r, size := utf8.DecodeRuneInString(separator)
	if size != len(separator) || strings.ContainsRune("\"\r\n\x00\uFFFD", r) {
		options.Errorf("delimited.separator", `must be one character other than a quote or a line break; a tab is "\t"`)
	}
	if o.Decimal != "" && o.Decimal != "." && o.Decimal != "," {
		options.Errorf("delimited.decimal", `must be "." or ","`)
	} else if o.Decimal == separator {
		options.Errorf("delimited.decimal", "cannot be the separator too")
	}
	if name, ok := repeated(o.Columns); ok {
		options.Errorf("delimited.columns", "%q is given twice", name)
	}
	return &delimitedFormat{separator: r, columns: o.Columns, header: o.Header, decimalComma: o.Decimal == ","}
}

func (f *delimitedFormat) check(p pointer) error {
	if len(p) != 1 {
		return errors.New("delimited text is addressed by one column, as in /name")
	}
	if f.columns != nil && !slices.Contains(f.columns, p[0]) {
		return fmt.Errorf("there is no column %q%s", p[0], suggest.Hint(p[0], f.columns))
	}
	return nil
}

func (f *delimitedFormat) parse(d *Decoder, payload []byte) error {
	if err := checkText(payload); err != nil {
		return err
	}
	// This bounds what the reader allocates for one line.
	if bytes.Count(payload, []byte(string(f.separator))) > maxNodes {
		return errTooMany
	}
	lines := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(payload, []byte(byteOrderMark))))
	lines.Comma, lines.FieldsPerRecord, lines.ReuseRecord = f.separator, -1, true
	columns, err := f.readColumns(&d.tree, lines)
	if err != nil {
		return err
	}
	d.add(kindArray, span{}, span{})
	for len(d.nodes) <= maxNodes {
		cells, err := lines.Read()
		if errors.Is(err, io.EOF) {
			d.close(root)
			return nil
		} else if err != nil {
			d.report("%w", err)
			continue
		}
		line, _ := lines.FieldPos(0)
		if len(cells) == len(columns)+1 && cells[len(columns)] == "" {
			cells = cells[:len(columns)] // Some devices end each value with the separator.
		}
		if columns != nil && len(cells) != len(columns) {
			// Any of them could belong to another column.
			d.report("line %d: there are %d values for %d columns", line, len(cells), len(columns))
			continue
		}
		f.addLine(&d.tree, line, columns, cells)
	}
	return errTooMany
}

// readColumns returns the columns' names, or nil if they are only numbered.
func (f *delimitedFormat) readColumns(t *tree, lines *csv.Reader) (columns []span, err error) {
	names := f.columns
	if f.header {
		header, err := lines.Read()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if names == nil {
			for _, name := range header {
				names = append(names, strings.TrimSpace(name))
			}
			if name, ok := repeated(names); ok {
				return nil, fmt.Errorf("the header has the column %.40q twice", name)
			}
		}
	}
	for _, name := range names {
		columns = append(columns, keep(t, name))
	}
	return columns, nil
}

func (f *delimitedFormat) addLine(t *tree, line int, columns []span, cells []string) {
	n := t.add(kindObject, span{}, span{})
	for i, cell := range cells {
		var key span
		if columns == nil {
			key = keep(t, strconv.Itoa(i))
		} else if key = columns[i]; key.from == key.to {
			continue
		}
		kind, cell := kindLoose, strings.TrimSpace(cell)
		if f.decimalComma {
			number := strings.Replace(cell, ",", ".", 1)
			if _, ok := looseNumber([]byte(number)); ok && strings.Contains(cell, ".") {
				kind = kindString // 1.234 may mean 1234.
			} else if ok {
				cell = number
			}
		}
		t.add(kind, key, keep(t, cell))
	}
	t.nodes[n].index = int32(line)
	t.close(n)
}

// repeated finds a name, other than "", that occurs twice.
func repeated(names []string) (string, bool) {
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] != "" && sorted[i] == sorted[i-1] {
			return sorted[i], true
		}
	}
	return "", false
}
