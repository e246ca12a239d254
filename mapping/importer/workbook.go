package importer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/taglift/taglift/mapping/internal/sheet"
)

// readWorkbook reads the one sheet that has tags, or asks which.
func (j *job) readWorkbook(data []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // excelize trusts some of a workbook's indexes.
			err = fmt.Errorf("the workbook is damaged: %v", cause)
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnpackedSize, UnzipXMLSizeLimit: maxUnpackedSize})
	if err != nil {
		return fmt.Errorf("this is no xlsx workbook that unpacks to at most %d MiB: %w", maxUnpackedSize>>20, err)
	}
	defer book.Close()
	names := book.GetSheetList()
	name := j.Answers["sheet"]
	if name == "" {
		likely, err := j.likelySheets(book, names)
		switch {
		case err != nil:
			return err
		case len(likely) == 0:
			return errors.New("the workbook has no rows")
		case len(likely) > 1:
			j.ask(nil, "sheet", "Several sheets may hold tags. Which one is to be read?", likely...)
			return nil
		}
		name = likely[0]
	}
	if !slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) }) {
		return fmt.Errorf("there is no sheet %q; the workbook has %q", name, names)
	}
	rows, err := readSheet(book, name, maxRows+maxTitleRows+1)
	if err != nil {
		return err
	}
	return j.readTable(&sheet.Table{Rows: rows})
}

// likelySheets returns the sheets with a column of addresses, else those with a
// header, else those with anything.
func (j *job) likelySheets(book *excelize.File, names []string) ([]string, error) {
	var addressed, headed, filled []string
	for _, name := range names {
		rows, err := readSheet(book, name, maxTitleRows)
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			filled = append(filled, name)
		}
		if i := j.findHeader(rows); i >= 0 {
			headed = append(headed, name)
			if slices.ContainsFunc(rows[i].Cells, func(cell string) bool { c, _, ok := recognise(cell); return ok && c == colAddress }) {
				addressed = append(addressed, name)
			}
		}
	}
	if addressed != nil {
		return addressed, nil
	} else if headed != nil {
		return headed, nil
	}
	return filled, nil
}

// readSheet returns up to limit rows that are not empty. Numbers are as stored,
// since a cell's format may round them.
func readSheet(book *excelize.File, name string, limit int) (all []sheet.Row, err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, fmt.Errorf("sheet %q: %w", name, err)
	}
	defer rows.Close()
	for line := 1; len(all) < limit && line <= excelize.TotalRows && rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, fmt.Errorf("sheet %q, row %d: %w", name, line, err)
		}
		for i, cell := range cells {
			cells[i] = shortestDecimal(strings.TrimSpace(cell))
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > maxColumns {
			return nil, fmt.Errorf("sheet %q, row %d: it has more than the limit of %d columns", name, line, maxColumns)
		} else if len(cells) > 0 {
			all = append(all, sheet.Row{Line: line, Cells: slices.Clone(cells)})
		}
	}
	return all, rows.Error()
}

// shortestDecimal undoes Excel's way of storing 0.1 as 0.10000000000000001.
func shortestDecimal(cell string) string {
	if len(cell) > 16 && strings.Contains(cell, ".") {
		if f, err := strconv.ParseFloat(cell, 64); err == nil {
			return strconv.FormatFloat(f, 'g', 15, 64)
		}
	}
	return cell
}
