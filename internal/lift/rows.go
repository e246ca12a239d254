package lift

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/taglift/taglift/internal/textfile"
)

// The limits of the reader.
const (
	sampleSize   = 1 << 20 // of the text from which a file's layout is learnt
	maxLine      = 1 << 20
	maxCellLines = 20
)

// decode returns a file's text and its first lines. Bytes that are not UTF-8 are
// left in it, as the first of them may come after any sample.
func decode(in io.Reader, name string) (text io.Reader, sample string, err error) {
	raw := bufio.NewReader(in)
	start, _ := raw.Peek(4) // A failure shows at the next read.
	var enc encoding.Encoding
	switch {
	case name != "":
		if enc, err = htmlindex.Get(name); err != nil {
			return nil, "", flagErrorf("--encoding: %q is not one such as utf-8, windows-1251 or shift_jis", name)
		}
	case string(start) == "PK\x03\x04" || string(start) == "\xD0\xCF\x11\xE0":
		return nil, "", errors.New("this is a workbook or an archive; save it as CSV")
	case len(start) < 2:
	case start[0] == 0xFF && start[1] == 0xFE, start[0] != 0 && start[1] == 0:
		enc = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case start[0] == 0xFE && start[1] == 0xFF, start[0] == 0 && start[1] != 0:
		enc = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	if text = raw; enc != nil {
		text = enc.NewDecoder().Reader(raw)
	}
	head, err := io.ReadAll(io.LimitReader(text, sampleSize))
	if err != nil {
		return nil, "", err
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, "", errors.New("this is not a text file")
	}
	if sample = string(head); len(head) == sampleSize {
		sample = sample[:strings.LastIndexAny(sample, "\r\n")+1]
	}
	return io.MultiReader(bytes.NewReader(head), text), sample, nil
}

// row is a record, without the space around its cells or its empty last cells.
type row struct {
	line    int
	cells   []string
	width   int  // with those empty cells
	unended bool // no line end follows it
	err     error
}

// cell returns "" for a column that the row lacks, and for -1.
func (r row) cell(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return r.cells[i]
}

// rows reads delimited text. Unlike encoding/csv, it keeps a quote that is never
// closed from swallowing the rows after it, and all memory.
type rows struct {
	scanner   *bufio.Scanner
	separator string
	ahead     []string // lines that were looked at and not used, with their ends
	line      int
}

func newRows(text io.Reader, separator string) *rows {
	r := &rows{scanner: bufio.NewScanner(text), separator: separator}
	r.scanner.Buffer(nil, maxLine)
	r.scanner.Split(scanLine)
	return r
}

// scanLine yields lines with their ends, which are LF, CR LF or CR.
func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch i := bytes.IndexAny(data, "\r\n"); {
	case i >= 0 && bytes.HasPrefix(data[i:], []byte("\r\n")):
		advance = i + 2
	case i >= 0 && (data[i] == '\n' || i+1 < len(data)):
		advance = i + 1
	case atEOF && len(data) > 0:
		advance = len(data)
	default:
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// look reports whether n lines are ahead.
func (r *rows) look(n int) bool {
	for len(r.ahead) < n && r.scanner.Scan() {
		line := r.scanner.Text()
		if !utf8.ValidString(line) {
			line, _ = charmap.Windows1252.NewDecoder().String(line) // It takes any byte.
		}
		r.ahead = append(r.ahead, strings.TrimPrefix(line, "\uFEFF"))
	}
	return len(r.ahead) >= n
}

// next returns io.EOF after the last row.
func (r *rows) next() (row, error) {
	if !r.look(1) {
		switch err := r.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return row{}, fmt.Errorf("the line is longer than the limit of %d MiB", maxLine>>20)
		case err != nil:
			return row{}, err
		}
		return row{}, io.EOF
	}
	next, lines := row{line: r.line + 1}, 1
	cells, err := r.split(r.ahead[0])
	for errors.Is(err, errOpenQuote) && lines < maxCellLines && r.look(lines+1) {
		lines++
		cells, err = r.split(strings.Join(r.ahead[:lines], ""))
	}
	if err != nil {
		next.err, lines = errors.New(`a cell's quotes are not closed; write "" for a quote within them`), 1
	}
	next.width, next.unended = len(cells), !strings.ContainsAny(r.ahead[lines-1], "\r\n")
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	next.cells, r.line, r.ahead = cells, r.line+lines, r.ahead[lines:]
	return next, nil
}

var (
	errOpenQuote  = errors.New("open quote")
	errAfterQuote = errors.New("text after a quote")
)

func (r *rows) split(text string) (cells []string, err error) {
	for more := true; more; {
		var cell string
		if rest, quoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`); quoted {
			end := closingQuote(rest)
			if end < 0 {
				return nil, errOpenQuote
			}
			var after string
			if after, text, more = strings.Cut(rest[end+1:], r.separator); strings.TrimSpace(after) == "" {
				cell = strings.ReplaceAll(strings.ReplaceAll(rest[:end], `""`, `"`), "\r\n", "\n")
			} else if cell = `"` + rest[:end+1] + after; strings.ContainsAny(rest[:end], "\r\n") {
				return nil, errAfterQuote // On one line, it is a name such as "DB"."Speed".
			}
		} else {
			cell, text, more = strings.Cut(text, r.separator)
		}
		cells = append(cells, textfile.UnguardCell(strings.TrimSpace(cell)))
	}
	return cells, nil
}

func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `""`) {
			i++
		} else if text[i] == '"' {
			return i
		}
	}
	return -1
}
