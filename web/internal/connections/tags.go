package connections

import (
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/web/internal/api"
	"github.com/taglift/taglift/web/internal/workspace"
)

// NewTags are rows for the tag table, each by column, without `source`.
type NewTags struct {
	Named
	Tags []map[string]string `json:"tags"`
}

// NewTag is one such row.
type NewTag struct {
	Named
	Tag map[string]string `json:"tag"`
}

func (s *service) addTags(r *api.Request, in NewTags) (api.None, error) {
	r.Detail = fmt.Sprintf("%s: %d tags", in.Name, len(in.Tags))
	_, before := s.Workspace.Draft().Plan()
	_, err := s.Change(r, func(d *workspace.Draft) error {
		if side := s.side(sources, "source"); !side.has(d, in.Name) {
			return side.missing(in.Name)
		}
		if len(in.Tags) == 0 || len(in.Tags) > maxBrowsed {
			return fmt.Errorf("add 1 to %d tags at a time", maxBrowsed)
		}
		if err := appendRows(d, in.Name, in.Tags); err != nil {
			return err
		}
		// What was wrong already is no reason to refuse these.
		old := map[string]bool{}
		for _, line := range api.LinesOf(before) {
			old[api.CauseOf(line)] = true
		}
		_, after := d.Plan()
		return api.Causes(slices.DeleteFunc(api.LinesOf(after), func(line string) bool { return old[api.CauseOf(line)] }))
	})
	return api.None{}, err
}

func appendRows(d *workspace.Draft, source string, rows []map[string]string) error {
	table, err := d.Table()
	if err != nil {
		return err
	}
	columns := slices.DeleteFunc(mapping.Columns(), func(c string) bool { return c == "source" })
	for _, cells := range rows {
		for column := range cells {
			if !slices.Contains(columns, column) {
				return api.Errorf(http.StatusBadRequest, "a tag has no column %.40q; it has %s", column, strings.Join(columns, ", "))
			}
		}
		row := table.Add()
		table.Set(row, "source", source)
		for _, column := range columns {
			table.Set(row, column, cells[column])
		}
	}
	return d.SetTable(table)
}

// read tries a row out, as the only one of a table.
func (s *service) read(r *api.Request, in NewTag) (Entry, error) {
	d, err := s.side(sources, "source").alone(Unsaved{Named: in.Named}, false)
	if err != nil {
		return Entry{}, err
	}
	const scratch = "tag-to-read.csv" // only ever in this copy of the draft
	if err := errors.Join(d.Write(scratch, ""), d.Set(scratch, "tags"), appendRows(d, in.Name, []map[string]string{in.Tag})); err != nil {
		return Entry{}, err
	}
	plan, err := planOf(d)
	if err != nil {
		return Entry{}, err
	}
	source, ok := plan.Source(in.Name).(interface {
		southbound.Browser
		southbound.Interpreter
	})
	if !ok {
		return Entry{}, fmt.Errorf("a source of type %s cannot read registers", plan.Config.Sources[in.Name].Type)
	}
	ctx, end, err := s.begin(r, testTimeout)
	if err != nil {
		return Entry{}, err
	}
	defer end()
	var entry Entry
	err = source.Browse(ctx, "", func(f southbound.Found) {
		entry = entryOf(f.Reading, s.tabled(in.Name))
		entry.Note, _, _ = strings.Cut(f.Note, "; uint16") // The raw words, without every way to read them.
		// The mapping has checked the scale, which may be a fraction.
		if ratio, ok := new(big.Rat).SetString(strings.ReplaceAll(strings.TrimSpace(in.Tag["scale"]), ",", ".")); ok {
			factor, _ := ratio.Float64()
			entry.Value = scaled(f.Value, factor)
		}
	})
	return entry, s.explain(err)
}
