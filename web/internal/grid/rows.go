package grid

import (
	"fmt"
	"time"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	maxRowsAsked = 5000
	// maxValue bounds a value's text, in characters.
	maxValue = 500
)

// Cells are texts by their columns.
type Cells map[string]string

// RowIDs names some tags.
type RowIDs struct {
	IDs []string `json:"ids"`
}

// Rows has those of the tags that there are, as of a revision and the gateway's time.
type Rows struct {
	Revision string    `json:"revision"`
	Now      time.Time `json:"now"`
	Rows     []Row     `json:"rows"`
}

// Row is a line of the grid.
type Row struct {
	ID string `json:"id"`
	// Kind is row, instance (of an equipment type), signal (of an instance) or heard.
	Kind string `json:"kind"`
	// Line is in the draft's table, if it has a row there.
	Line  int   `json:"line,omitempty"`
	Cells Cells `json:"cells"`
	// Inherited has what holds in the columns that Cells lacks.
	Inherited map[string]Inherited `json:"inherited,omitempty"`
	Errors    Cells                `json:"errors,omitempty"`
	// Live is absent for an instance.
	Live *Live `json:"live,omitempty"`
}

// Inherited is a cell that comes from a rule, an equipment type or the device.
type Inherited struct {
	Text string `json:"text"`
	From string `json:"from"`
}

// Live is a tag in the running gateway, which knows nothing of the draft.
type Live struct {
	Name   string `json:"name"`
	Stream string `json:"stream"`
	Unit   string `json:"unit,omitempty"`
	// Quality is absent until the tag is heard.
	Quality string `json:"quality,omitempty"`
	Status  uint32 `json:"status,omitempty"`
	// Value is text, so that it keeps every digit. Kind is number, boolean or text.
	Value    *string   `json:"value,omitempty"`
	Kind     string    `json:"kind,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	Received time.Time `json:"received,omitzero"`
}

func (s *service) rows(_ *api.Request, in RowIDs) (out Rows, err error) {
	if len(in.IDs) > maxRowsAsked {
		return out, fmt.Errorf("ask for at most %d tags at a time", maxRowsAsked)
	}
	err = s.with(false, func(x *index) error {
		out = Rows{Revision: x.version.revision, Now: time.Now(), Rows: []Row{}}
		for _, id := range in.IDs {
			k := parseKey(id)
			e, t := x.find(k), s.Gateway.Tag(k.source, k.address, k.member)
			if t.Heard && k.n == 0 {
				e = x.note(&t)
			}
			if e == nil {
				continue
			}
			row := x.rowOf(e)
			if k.n == 0 {
				row.Live = liveOf(&t, x.version.plan.Config.Sources[k.source].To)
			}
			out.Rows = append(out.Rows, row)
		}
		return nil
	})
	return out, err
}

func (x *index) rowOf(e *entry) Row {
	r := x.resolve(e)
	row := Row{ID: e.String(), Kind: "heard", Cells: e.place(), Inherited: map[string]Inherited{}, Errors: x.check.errors[e.key]}
	if e.row >= 0 {
		row.Kind, row.Line, row.Cells = "row", x.table.Line(e.row), x.cells(e.row)
	}
	if r.isInstance {
		row.Kind = "instance"
	} else if e.instance != nil {
		row.Kind = "signal"
	}
	columns := []string{"name", "label", "asset", "unit"} // These need no cell.
	for c := range r.definition.Cells() {
		columns = append(columns, c.Column)
	}
	for _, column := range columns {
		if text, from := r.inherited(column); text != "" && row.Cells[column] == "" {
			row.Inherited[column] = Inherited{text, r.describe(from)}
		}
	}
	return row
}

// place returns the cells that say which tag a row is for.
func (k key) place() Cells {
	cells := Cells{"source": k.source, "address": k.address}
	if k.member != "" {
		cells["member"] = k.member
	}
	return cells
}

func liveOf(t *mapping.Tag, stream string) *Live {
	live := &Live{Name: t.Name, Stream: stream, Unit: t.Unit, Status: t.Status}
	if t.Heard {
		live.Quality = t.Quality.String()
	}
	if t.Time != 0 {
		live.Time = time.Unix(0, t.Time)
	}
	if t.Received != 0 {
		live.Received = time.Unix(0, t.Received)
	}
	if t.Value.Kind() == tag.KindNone {
		return live
	}
	live.Value, live.Kind = new(shorten(t.Value)), "text"
	if _, isNumber := t.Value.Float(); isNumber {
		live.Kind = "number"
	} else if t.Value.Kind() == tag.KindBool {
		live.Kind = "boolean"
	}
	return live
}

func shorten(v tag.Value) string {
	text := v.String()
	if short := fmt.Sprintf("%.*s", maxValue, text); short != text {
		return short + "…"
	}
	return text
}
