package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/ddl"
)

// placeIn writes a *ddl.Error as the configuration's errors are written.
func placeIn(file string, err error) error {
	if placed, ok := errors.AsType[*ddl.Error](err); ok {
		return fmt.Errorf("%s:%d: column %d: %s", file, placed.Line, placed.Column, placed.Cause)
	}
	return err
}

var placed = regexp.MustCompile(`^(.+?):(\d+): (warning: )?column (\d+): `)

// relocate points the problems of statements that were just written to a file
// at the text that they came in. From its name on, the file has each as it came.
func (c *Catalog) relocate(lines []string) []string {
	loaded, _ := c.config() // Without it there are no entries.
	all, _ := c.entries()
	for i, text := range lines {
		m := placed.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		line, _ := strconv.Atoi(m[2]) // These are digits.
		column, _ := strconv.Atoi(m[4])
		var holder *entry
		for j, e := range all {
			if loaded.Rest.Path(e.File) == m[1] && (e.NameAt.Line < line || e.NameAt.Line == line && e.NameAt.Column <= column) {
				holder = &all[j]
			}
		}
		if holder == nil || c.written[holder.Name] == nil {
			continue
		}
		given := c.written[holder.Name].NameAt
		if line == holder.NameAt.Line {
			column += given.Column - holder.NameAt.Column
		}
		lines[i] = fmt.Sprintf("%s:%d: %scolumn %d: %s", config.StatementFile, line+given.Line-holder.NameAt.Line, m[3], column, text[len(m[0]):])
	}
	return lines
}
