package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/web/internal/api"
)

// Export is a Query with a format: csv, which is the default, or xlsx.
type Export struct {
	Query
	Format string `query:"format" json:"-"`
}

// acquire waits for a place in a semaphore.
func acquire(ctx context.Context, semaphore chan struct{}) (release func(), err error) {
	select {
	case semaphore <- struct{}{}:
		return func() { <-semaphore }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *service) export(r *api.Request, in Export) error {
	format := cmp.Or(in.Format, "csv")
	mediaType := map[string]string{"csv": "text/csv; charset=utf-8", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}[format]
	if mediaType == "" {
		return api.Errorf(http.StatusBadRequest, "format: %q is neither csv nor xlsx", format)
	}
	release, err := acquire(r.Context(), s.exports)
	if err != nil {
		return err
	}
	var file []byte
	table, err := s.matching(in.Query)
	if err == nil && format == "xlsx" {
		file, err = workbook(table)
	} else if err == nil {
		file = []byte("\uFEFF" + table.Export()) // Without the mark, Excel does not take it for UTF-8.
	}
	if release(); err != nil {
		return err
	}
	r.Reply.Header().Set("Content-Type", mediaType)
	r.Reply.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-tags.%s"`, s.Gateway.Plan().Config.Site.ID, format))
	_, _ = r.Reply.Write(file) // The client has gone.
	return nil
}

// matching returns a table of the tags that match. A signal is there by its
// instance's row, and a tag that is only heard by the row that it would be given.
func (s *service) matching(q Query) (table *mapping.Table, err error) {
	err = s.with(false, func(x *index) error {
		x.hear(s.Gateway.Heard())
		entries, err := x.query(q)
		if err != nil {
			return err
		}
		if table, err = x.draft.Table(); err != nil {
			return err
		}
		table.Remove(func(int) bool { return true })
		for _, column := range []string{"name", "asset", "property", "unit"} {
			if !slices.Contains(table.Columns, column) {
				table.Columns = append(table.Columns, column) // They are there to be filled in.
			}
		}
		editor, written := &editor{gateway: s.Gateway, mapping: x.check.mapping}, map[*entry]bool{}
		for _, match := range entries {
			for _, e := range []*entry{match.instance, match} {
				switch {
				case e == nil || written[e]:
				case e.row >= 0:
					row := table.Add()
					copy(table.Rows[row], x.table.Rows[e.row])
				case e.instance == nil:
					write(table, table.Add(), editor.firstRow(e.key))
				}
				written[e] = true
			}
		}
		return nil
	})
	return table, err
}

// workbook writes every cell as text, in columns that take what is typed as text too.
func workbook(t *mapping.Table) ([]byte, error) {
	const sheet, textFormat = "Tags", 49
	book := excelize.NewFile()
	defer book.Close()
	text, err1 := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	bold, err2 := book.NewStyle(&excelize.Style{NumFmt: textFormat, Font: &excelize.Font{Bold: true}})
	if err := errors.Join(err1, err2, book.SetSheetName(book.GetSheetName(0), sheet)); err != nil {
		return nil, err
	}
	w, err := book.NewStreamWriter(sheet)
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		w.SetColStyle(1, len(t.Columns), text), w.SetColWidth(1, len(t.Columns), 22),
		w.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
	)
	values, style := make([]any, len(t.Columns)), bold
	for i, cells := range slices.Concat([][]string{t.Columns}, t.Rows) {
		if err != nil {
			return nil, err
		}
		for j, cell := range cells {
			if values[j] = nil; cell != "" {
				values[j] = excelize.Cell{StyleID: style, Value: cell}
			}
		}
		err, style = w.SetRow(fmt.Sprint("A", i+1), values), text
	}
	if err = errors.Join(err, w.Flush()); err != nil {
		return nil, err
	}
	buffer, err := book.WriteToBuffer()
	return buffer.Bytes(), err
}
