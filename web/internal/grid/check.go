package grid

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/pipeline"
)

// maxProblems bounds the errors that are shown above the grid.
const maxProblems = 3

// check is what loading a draft has shown. It never changes.
type check struct {
	version version
	mapping *mapping.Mapping
	lines   lines
	errors  map[key]Cells
	// problems are the errors that belong to no row.
	problems []string
}

var located = regexp.MustCompile(`^(.*?):(\d+): (.*)$`)

func newCheck(l *listing, loader pipeline.Loader) *check {
	c := &check{version: l.version, mapping: l.version.plan.Mapping, lines: l.lines(), errors: map[key]Cells{}}
	plan, err := l.draft.Plan()
	if err == nil {
		c.mapping = plan.Mapping
		return c
	}
	var ignored config.Report
	files := l.draft.Changed()
	if cfg := files.Load(loader.Path, &ignored); cfg != nil {
		c.mapping = mapping.Load(mapping.Setup{
			Site: cfg.Site.ID, Base: cfg.Site.Base, Vocabulary: cfg.Site.Vocabulary, Sources: l.sources,
			Streams: slices.Sorted(maps.Keys(cfg.Streams)), Options: cfg.Rest, Report: &ignored, Read: files.Read,
		})
	}
	setting, _ := l.draft.Get("tags")
	file, _ := setting.(string)
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if !c.place(l, file, line) && len(c.problems) < maxProblems {
			c.problems = append(c.problems, strings.TrimPrefix(line, filepath.Dir(loader.Path)+string(filepath.Separator)))
		}
	}
	return c
}

// place puts an error of the form FILE:LINE: cause at its cell, if it has one.
func (c *check) place(l *listing, table, text string) bool {
	parts := located.FindStringSubmatch(text)
	if parts == nil || filepath.Base(parts[1]) != filepath.Base(table) {
		return false
	}
	line, _ := strconv.Atoi(parts[2])
	k, ok := c.lines.at(line)
	if !ok {
		return false
	}
	column, cause := columnOf(parts[3], l.isInstance(l.rows[k]))
	if c.errors[k] == nil {
		c.errors[k] = Cells{}
	}
	if c.errors[k][column] == "" {
		c.errors[k][column] = cause
	}
	return true
}

// columnOf says which cell a cause is about. Most start with their column. What
// is left is a source's word on an address, or a signal's.
func columnOf(cause string, isInstance bool) (column, rest string) {
	heading, rest, _ := strings.Cut(cause, ": ")
	if column, ok := mapping.ColumnName(heading); ok {
		return column, rest
	}
	for _, hint := range [][2]string{
		{"there is no source", "source"}, {"there is no equipment", "equipment"}, {"the name ", "name"}, {"names that", "name"},
		{"datatype ", "datatype"}, {"length ", "length"}, {"byte_order ", "byte_order"},
	} {
		if strings.HasPrefix(cause, hint[0]) {
			return hint[1], cause
		}
	}
	if isInstance && strings.HasPrefix(cause, "signal ") {
		return "equipment", cause
	}
	return "address", cause
}
