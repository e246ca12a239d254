package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/taglift/taglift/mapping/internal/sheet"
)

// findHeader returns the index of the header, or -1.
func (j *job) findHeader(rows []sheet.Row) int {
	at, best := -1, 0
	for i, row := range rows[:min(len(rows), maxTitleRows)] {
		if score := j.scoreHeader(row.Cells); score > best {
			at, best = i, score
		}
	}
	return at
}

// legend is a comment with which WinCC names a column.
var legend = regexp.MustCompile(`(?i)^#\s*(?:column|spalte) ([A-Z]{1,2})\s*:\s*(.+)`)

// makeHeader returns a header for rows that have none, and the widest row.
func makeHeader(rows []sheet.Row) (header, widest []string) {
	for _, row := range rows {
		if len(row.Cells) > len(widest) && !strings.HasPrefix(row.Cells[0], "#") {
			widest = row.Cells
		}
	}
	header = make([]string, len(widest))
	for _, row := range rows[:min(len(rows), maxTitleRows)] {
		if m := legend.FindStringSubmatch(row.Cells[0]); m != nil {
			if n, err := excelize.ColumnNameToNumber(m[1]); err == nil && n <= len(header) {
				header[n-1] = m[2]
			}
		}
	}
	return header, widest
}

// readTable makes a record of each row but the header.
func (j *job) readTable(t *sheet.Table) error {
	if len(t.Rows) == 0 {
		return errors.New("the file has no rows")
	}
	var sample []string
	if i := j.findHeader(t.Rows); i >= 0 {
		t.Header, sample = t.Rows[i], t.Rows[i].Cells
		t.Rows = slices.Delete(t.Rows, i, i+1)
	} else {
		t.Header.Cells, sample = makeHeader(t.Rows)
	}
	header := t.Header.Cells
	if len(header) > maxColumns {
		return fmt.Errorf("the file has more than the limit of %d columns", maxColumns)
	} else if len(t.Rows) > maxRows {
		return errTooManyRows
	}
	j.own = isOwnHeader(header) && j.Answers["column.source"] != "none"
	j.kepware = find(header, "respectdatatype") >= 0
	at, err := j.assign(header, sample)
	if err != nil {
		return err
	}
	j.listColumns(header, at, t.Rows)
	j.hex = at[colAddress] >= 0 && strings.Contains(fold(header[at[colAddress]]), "hex")

	var numeric []int
	for _, c := range []role{colScale, colOffset, colDeadband, colHeartbeat, colEvery, colMultiplier, colDivisor, colRawLow, colRawHigh, colScaledLow, colScaledHigh} {
		if at[c] >= 0 {
			numeric = append(numeric, at[c])
		}
	}
	records := j.sift(t, at)
	for _, fault := range t.NormaliseNumbers(numeric) {
		records[fault.Line].badNumber = fault.Cause
	}
	for _, row := range t.Rows {
		r := records[row.Line]
		for c, i := range at {
			if i >= 0 && (j.own || !isBlank(row.Cells[i])) {
				r.cell[c] = row.Cells[i]
			}
		}
		for _, c := range []role{colDatatype, colLength, colRegisters, colBit, colUnitID, colFunction, colDecimals} {
			r.cell[c] = strings.TrimSuffix(narrow(r.cell[c]), ".0")
		}
		if at[colScaling] < 0 && r.cell[colRawLow]+r.cell[colRawHigh] != "" && r.cell[colScaledLow]+r.cell[colScaledHigh] != "" {
			r.cell[colScaling] = "linear"
		}
		for i, column := range j.columns {
			if strings.HasPrefix(column.Role, "x_") {
				r.keep(column.Role, row.Cells[i])
			}
		}
		if r.name() == "" && r.cell[colAddress] == "" {
			r.drop(Skipped, "it has no name and no address")
		}
	}
	readStudio5000(t, records)
	return nil
}

// reads reports whether the file has a column in a role.
func (j *job) reads(c role) bool {
	return slices.ContainsFunc(j.columns, func(column Column) bool { return column.Role == roleNames[c] })
}

func (j *job) listColumns(header []string, at [roleCount]int, rows []sheet.Row) {
	for i, heading := range header {
		column := Column{Number: i + 1, Heading: heading, Samples: samples(rows, i, len(header))}
		if c := slices.Index(at[:], i); c >= 0 {
			column.Role = roleNames[c]
		} else if name := strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(heading, "-", " ")), "_")); strings.HasPrefix(name, "x_") {
			column.Role = name
		}
		j.columns = append(j.columns, column)
	}
}

// samples returns the first few different cells of a column, passing over titles.
func samples(rows []sheet.Row, column, width int) []string {
	found := []string{}
	for _, row := range rows[:min(len(rows), maxTitleRows)] {
		if column < len(row.Cells) && len(row.Cells) >= min(width, 2) && len(found) < 3 {
			if text := fmt.Sprintf("%.40s", oneLine(row.Cells[column])); text != "" && !slices.Contains(found, text) {
				found = append(found, text)
			}
		}
	}
	return found
}

// sift starts a record for each row, and returns them by line. It leaves in the
// table the rows that may be tags, each at least as long as the header.
func (j *job) sift(t *sheet.Table, at [roleCount]int) map[int]*record {
	records, width := make(map[int]*record, len(t.Rows)), len(t.Header.Cells)
	var rows []sheet.Row
	for _, row := range t.Rows {
		r := j.add(row.Line)
		records[row.Line] = r
		// "#1 pump" is a name, where the row has an address and no source says otherwise.
		marked := func(i int) bool { return i >= 0 && i < len(row.Cells) && strings.HasPrefix(row.Cells[i], "#") }
		isText := (at[colName] == 0 || at[colLabel] == 0) && len(row.Cells) > max(at[colAddress], 1) && !legend.MatchString(row.Cells[0])
		switch {
		case marked(0) && !isText, marked(at[colSource]):
			r.drop(Skipped, "it is a comment")
		case row.Line < t.Header.Line:
			r.drop(Skipped, "it is above the header")
		case slices.EqualFunc(row.Cells, t.Header.Cells, strings.EqualFold):
			r.drop(Skipped, "it repeats the header")
		case t.RunsOn(row):
			r.drop(Skipped, "a cell runs on, and takes the next %d lines with it; close its quotes", strings.Count(strings.Join(row.Cells, ""), "\n"))
		case len(row.Cells) > width && j.own:
			r.drop(Skipped, "it has %d cells and the header %d; put a cell that holds the separator in double quotes", len(row.Cells), width)
		case len(row.Cells) == 1 && width > 1 && (at[colAddress] != 0 || !strings.ContainsAny(row.Cells[0][:1], "0123456789")) && at[colAddress] >= 0:
			r.drop(Skipped, "it has only one cell, %.40q", row.Cells[0])
		default:
			if len(row.Cells) > width {
				r.note("check its columns: it has %d cells and the header %d", len(row.Cells), width)
			}
			row.Cells = append(row.Cells, make([]string, max(width-len(row.Cells), 0))...)
			rows = append(rows, row)
		}
	}
	t.Rows = rows
	return records
}

// readStudio5000 mends the records of a Studio 5000 export, which mixes tags
// with comments on their members and on rungs. It leaves other files alone.
func readStudio5000(t *sheet.Table, records map[int]*record) {
	kind, scope, specifier := find(t.Header.Cells, "type"), find(t.Header.Cells, "scope"), find(t.Header.Cells, "specifier")
	if kind < 0 || scope < 0 || specifier < 0 {
		return
	}
	comments := map[[2]string]string{}
	for _, row := range t.Rows {
		r := records[row.Line]
		r.cell[colLabel] = unescapeLogix(r.cell[colLabel])
		switch strings.ToUpper(row.Cells[kind]) {
		case "TAG", "ALIAS":
		case "COMMENT":
			comments[[2]string{row.Cells[scope], row.Cells[specifier]}] = r.cell[colLabel]
			r.drop(Skipped, "it describes the member %s as %q", row.Cells[specifier], r.cell[colLabel])
		case "TYPE":
			r.cell[colName] = ""
			r.drop(Skipped, "it is the header of another section")
		default:
			r.drop(Skipped, "a row of the type %s is no tag", row.Cells[kind])
		}
	}
	for _, row := range t.Rows {
		r, program, target := records[row.Line], row.Cells[scope], row.Cells[specifier]
		if r.status != "" {
			continue
		}
		if program != "" {
			r.cell[colName] = "Program:" + program + "." + r.cell[colName]
		}
		if target != "" {
			r.cell[colAddress] = "alias of " + target
			r.cell[colLabel] = cmp.Or(r.cell[colLabel], comments[[2]string{program, target}], comments[[2]string{"", target}])
		}
	}
}

var logixEscape = regexp.MustCompile(`\$([0-9a-fA-F]{4}|.)`)

func unescapeLogix(text string) string {
	return logixEscape.ReplaceAllStringFunc(text, func(escape string) string {
		switch code := strings.ToUpper(escape[1:]); code {
		case "N", "L", "R", "T", "P":
			return " "
		case "Q":
			return `"`
		case "$", "'", `"`:
			return code
		default:
			if n, ok := parseNumber(code, 16); ok && len(code) == 4 {
				return string(rune(n))
			}
			return escape
		}
	})
}
