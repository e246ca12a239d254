package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/mapping/internal/sheet"
)

var (
	errTooManyRows = fmt.Errorf("the file has more than the limit of %d rows", maxRows)
	errTooDeep     = fmt.Errorf("the file nests deeper than the limit of %d levels", maxDepth)

	// A title such as "[Tags]" does not make a file JSON.
	jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[{\]])`)
	xmlStart  = regexp.MustCompile(`^\s*<[?!a-zA-Z]`)
)

// read makes the records. It tells the format by the content.
func (j *job) read(file io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	switch {
	case err != nil:
		return err
	case len(data) > MaxFileSize:
		return fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return j.readWorkbook(data)
	case bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")):
		return errors.New("this is an old or an encrypted Excel file; save it as .xlsx without a password, or as CSV")
	}
	text, err := textfile.Decode(data, MaxFileSize)
	switch {
	case err != nil:
		return err
	case jsonStart.MatchString(text):
		return j.readIgnition(text)
	case xmlStart.MatchString(text):
		return j.readTIA(text)
	}
	table, err := sheet.ParseAll(text, j.scoreHeader, maxRows+maxTitleRows)
	if err != nil {
		return errTooManyRows
	}
	return j.readTable(table)
}

// add starts a record.
func (j *job) add(line int) *record {
	r := &record{line: line}
	j.records = append(j.records, r)
	return r
}

// lineCounter gives the line of each of a rising series of offsets in a text.
type lineCounter struct {
	text        string
	at, newline int
}

func (c *lineCounter) line(offset int64) int {
	if to := min(int(offset), len(c.text)); to > c.at {
		c.newline, c.at = c.newline+strings.Count(c.text[c.at:to], "\n"), to
	}
	return c.newline + 1
}
