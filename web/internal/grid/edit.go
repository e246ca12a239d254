package grid

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// The limits of what is entered.
const (
	maxCell    = 16 << 10
	maxColumns = 200
)

// Edits is a change of the table. A cell that is wrong is taken, and has an error
// until it is mended; only a source must be one that there is.
type Edits struct {
	Edits []Edit `json:"edits,omitempty"`
	// Put adds rows. If a tag with that source, address and member has a row, it is changed.
	Put []Cells `json:"put,omitempty"`
}

// Edit does the same to some tags. One that has no row is given one if need be.
type Edit struct {
	IDs   []string `json:"ids"`
	Cells Cells    `json:"cells,omitempty"`
	// Confirm takes the mark from a suggested unit or property.
	Confirm bool `json:"confirm,omitempty"`
	Remove  bool `json:"remove,omitempty"`
}

// Edited says what became of the tags.
type Edited struct {
	// Renamed has the new IDs of rows whose source, address or member has changed.
	Renamed map[string]string `json:"renamed,omitempty"`
	// Gone lacks the deleted rows whose tags are still heard, or are signals.
	Gone []string `json:"gone,omitempty"`
	// Put has the ID of each row that was put.
	Put []string `json:"put,omitempty"`
	// Undo is absent if nothing has changed.
	Undo *Patch `json:"undo,omitempty"`
}

// editor changes a listing's table. Its keys are those from before the change.
type editor struct {
	*listing
	gateway *pipeline.Gateway
	mapping *mapping.Mapping
	removed map[int]bool
}

func (s *service) edit(r *api.Request, in Edits) (out Edited, err error) {
	m, err := s.latestMapping()
	if err != nil {
		return out, err
	}
	out.Undo, err = s.rewrite(r, func(d *workspace.Draft) (before, after string, table *mapping.Table, err error) {
		l, err := read(d)
		if err != nil {
			return "", "", nil, err
		}
		before = l.table.String()
		if out, err = (&editor{l, s.Gateway, m, map[int]bool{}}).apply(in); err != nil {
			return "", "", nil, err
		}
		return before, l.table.String(), l.table, nil
	})
	tags := len(in.Put)
	for _, edit := range in.Edits {
		tags += len(edit.IDs)
	}
	r.Detail = fmt.Sprintf("tags: %d", tags)
	return out, err
}

func (e *editor) apply(in Edits) (out Edited, err error) {
	for _, edit := range in.Edits {
		cells, err := e.clean(edit.Cells)
		for i := 0; i < len(edit.IDs) && err == nil; i++ {
			err = e.change(edit.IDs[i], edit, cells)
		}
		if err != nil {
			return out, err
		}
	}
	put := make([]int, len(in.Put))
	for i, cells := range in.Put {
		if put[i], err = e.put(cells); err != nil && len(put) > 1 {
			return out, fmt.Errorf("new row %d: %w", i+1, err)
		} else if err != nil {
			return out, err
		}
	}
	return e.finish(put), nil
}

var ownColumn = regexp.MustCompile(`^x_\w{1,64}$`)

// clean returns cells as the table can hold them.
func (e *editor) clean(cells Cells) (Cells, error) {
	cleaned := Cells{}
	for heading, text := range cells {
		column, known := mapping.ColumnName(heading)
		known = known && (!strings.HasPrefix(column, "x_") || ownColumn.MatchString(column))
		text = strings.TrimSpace(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, text))
		switch {
		case column == "" || !known && !slices.Contains(e.table.Columns, column):
			return nil, fmt.Errorf("there is no column %q; one of your own is x_ and then letters, digits and _", heading)
		case len(text) > maxCell:
			return nil, fmt.Errorf("%s: a cell holds at most %d KiB", column, maxCell>>10)
		case column == "source" && text == "":
			return nil, errors.New("a row needs its source; to take the row out, delete it")
		case column == "source" && !slices.Contains(e.sources, text):
			return nil, fmt.Errorf("there is no source %q%s", text, suggest.Hint(text, e.sources))
		}
		cleaned[column] = text
	}
	return cleaned, nil
}

func (e *editor) change(id string, edit Edit, cells Cells) error {
	k := parseKey(id)
	row, hasRow := e.rows[k]
	if edit.Remove {
		if hasRow {
			e.removed[row] = true
		}
		return nil
	}
	if !hasRow && !e.lives(k) {
		return fmt.Errorf("there is no tag %q", id)
	}
	if edit.Confirm {
		cells = maps.Clone(cells)
		d, _ := e.define(k)
		for _, column := range suggestible() {
			text := d.Cell(column).Text
			if hasRow && (e.table.Get(row, column) != "" || d.Cell(column).From == mapping.FromRow || k.n > 0) {
				text = e.table.Get(row, column)
			}
			if isSuggestion(text) && cells[column] == "" {
				cells[column] = strings.TrimSuffix(text, "?")
			}
		}
	}
	if !hasRow && strings.Join(slices.Collect(maps.Values(cells)), "") == "" {
		return nil
	}
	_, err := e.set(k, cells)
	return err
}

func (e *editor) put(cells Cells) (row int, err error) {
	if cells, err = e.clean(cells); err != nil {
		return 0, err
	}
	k := key{cells["source"], cells["address"], cells["member"], 0}
	_, isInstance := e.types[cells["equipment"]]
	if isInstance {
		k.n = 1
	}
	if k.source == "" || k.address == "" && !isInstance {
		return 0, errors.New("a row needs a source and an address")
	}
	return e.set(k, cells)
}

// set changes a tag's row, which it first adds if need be.
func (e *editor) set(k key, cells Cells) (row int, err error) {
	row, hasRow := e.rows[k]
	if !hasRow {
		if k.address != strings.TrimSpace(k.address) || k.member != strings.TrimSpace(k.member) {
			return 0, fmt.Errorf("the table cannot hold %q, which starts or ends with a space; map it with a rule", k.address)
		}
		row = e.table.Add()
		e.keys, e.rows[k] = append(e.keys, k), row
		write(e.table, row, e.firstRow(k))
	}
	if write(e.table, row, cells); len(e.table.Columns) > maxColumns {
		return 0, fmt.Errorf("the table can be given at most %d columns", maxColumns)
	}
	return row, nil
}

// write adds any new columns in their usual order.
func write(t *mapping.Table, row int, cells Cells) {
	for _, column := range mapping.Columns() {
		if text, ok := cells[column]; ok {
			t.Set(row, column, text)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(cells)) {
		t.Set(row, column, cells[column])
	}
}

func (e *editor) define(k key) (mapping.Definition, mapping.Tag) {
	t := e.gateway.Tag(k.source, k.address, k.member)
	return e.mapping.Define(t), t
}

// lives reports whether there is a tag even without a row.
func (e *editor) lives(k key) bool {
	d, t := e.define(k)
	return k.n == 0 && (t.Heard || d.Instance > 0)
}

// firstRow returns a row that changes nothing about a tag which has none.
func (e *editor) firstRow(k key) Cells {
	cells := k.place()
	d, t := e.define(k)
	if k.n > 0 || !t.Heard || d.InTable() {
		return cells
	}
	// A member with a row takes nothing from the row of its array or structure.
	for c := range d.Cells() {
		if c.From != mapping.FromRule && c.Column != "equipment" {
			cells[c.Column] = c.Text
		}
	}
	// A row is named without the device's word, and takes its name from any holder.
	if running := e.gateway.Plan().Mapping.Define(t).Name; running == d.Name && t.Name != running {
		cells["name"] = t.Name
	} else if d.Name != e.mapping.Define(k.tag()).Name {
		cells["name"] = d.Name
	}
	return cells
}

// finish takes out the removed rows, and compares the keys with the new ones.
func (e *editor) finish(put []int) Edited {
	out, before := Edited{Renamed: map[string]string{}}, e.keys
	e.table.Remove(func(row int) bool { return e.removed[row] })
	e.number()
	after, rest := make([]key, len(before)), e.keys
	for row, k := range before {
		if e.removed[row] {
			if !e.lives(k) {
				out.Gone = append(out.Gone, k.String())
			}
			continue
		}
		if after[row], rest = rest[0], rest[1:]; after[row] != k {
			out.Renamed[k.String()] = after[row].String()
		}
	}
	for _, row := range put {
		out.Put = append(out.Put, after[row].String())
	}
	return out
}
