package imports

import (
	"slices"

	"github.com/taglift/taglift/mapping/importer"
	"github.com/taglift/taglift/web/internal/api"
)

// pageSize bounds each list of a preview.
const pageSize = 100

// Looking is an Order, and the page of its rows that is wanted.
type Looking struct {
	Order
	// Show is a row's status, "noted" for taken rows with a remark, or "" for all.
	Show   string `json:"show,omitempty"`
	Offset uint   `json:"offset,omitempty"`
}

// Preview is what an import asks, or else what it would do.
type Preview struct {
	Questions    []importer.Question `json:"questions,omitempty"`
	Columns      []importer.Column   `json:"columns,omitempty"`
	Roles        []string            `json:"roles"`
	UnknownUnits []string            `json:"unknown_units,omitempty"`
	OtherSources []string            `json:"other_sources,omitempty"`
	// Counts has the number of rows for each value of Show, with "all" for "".
	Counts     map[string]int `json:"counts"`
	Rows       []Row          `json:"rows,omitempty"`
	Difference Difference     `json:"difference"`
}

// Row is a row of the file, and the cells of the tag that it becomes.
type Row struct {
	importer.Entry
	Cells map[string]string `json:"cells,omitempty"`
}

// Difference is how an import differs from the draft's tags.
type Difference struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Missing int `json:"missing"`
	// Columns counts the changed tags by column.
	Columns map[string]int `json:"columns"`
	// Changes has the first of each kind.
	Changes []importer.Change `json:"changes,omitempty"`
}

func differenceOf(changes []importer.Change) Difference {
	d, listed := Difference{Columns: map[string]int{}}, map[string]int{}
	var last importer.Change
	for _, c := range changes {
		switch c.Kind {
		case "added":
			d.Added++
		case "removed":
			d.Missing++
		default:
			if d.Columns[c.Column]++; c.Name != last.Name || c.Address != last.Address {
				d.Changed++
			}
		}
		if last = c; listed[c.Kind] < pageSize {
			listed[c.Kind]++
			d.Changes = append(d.Changes, c)
		}
	}
	return d
}

func (s *service) preview(r *api.Request, in Looking) (Preview, error) {
	result, err := s.read(r.Context(), in.Order)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{
		Questions: result.Questions[:min(len(result.Questions), pageSize)], Columns: result.Columns, Roles: importer.Roles(),
		UnknownUnits: result.UnknownUnits[:min(len(result.UnknownUnits), pageSize)], Counts: map[string]int{},
		OtherSources: result.OtherSources[:min(len(result.OtherSources), pageSize)],
	}
	var changes []importer.Change
	if len(result.Questions) == 0 {
		p.listRows(result, in.Show, in.Offset)
		_, changes, err = merge(s.env.Workspace.Draft(), result, in.Order)
	}
	p.Difference = differenceOf(changes)
	return p, err
}

func (p *Preview) listRows(result *importer.Result, show string, offset uint) {
	table, row := result.Table(), -1
	var shown uint
	for _, e := range result.Entries {
		kinds := []string{"all", string(e.Status)}
		if e.Status == importer.Taken && len(e.Reasons) > 0 {
			kinds = append(kinds, "noted")
		}
		for _, kind := range kinds {
			p.Counts[kind]++
		}
		if e.Status == importer.Taken || e.Status == importer.Unmatched {
			row++
		}
		if show != "" && !slices.Contains(kinds, show) {
			continue
		}
		if shown++; shown > offset && len(p.Rows) < pageSize {
			cells := map[string]string{}
			for i, column := range table.Columns {
				if e.Status == importer.Taken && table.Rows[row][i] != "" {
					cells[column] = table.Rows[row][i]
				}
			}
			p.Rows = append(p.Rows, Row{e, cells})
		}
	}
}
