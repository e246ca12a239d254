package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Report collects what is wrong in a configuration and the files that it
// names, so that all of it can be shown at once. The zero value is empty.
type Report struct {
	errors, warnings []problem
}

type problem struct {
	file string
	line int
	text string
}

// Errorf records an error. Line 0 stands for the whole file.
func (r *Report) Errorf(file string, line int, format string, args ...any) {
	r.errors = append(r.errors, problem{file, line, fmt.Sprintf(format, args...)})
}

// Warnf records something that does not keep the gateway from running.
func (r *Report) Warnf(file string, line int, format string, args ...any) {
	r.warnings = append(r.warnings, problem{file, line, "warning: " + fmt.Sprintf(format, args...)})
}

// Err returns the errors, one "FILE:LINE: cause" a line, or nil.
func (r *Report) Err() error {
	if len(r.errors) == 0 {
		return nil
	}
	return errors.New(strings.Join(lines(r.errors), "\n"))
}

// Warnings returns the warnings, each as "FILE:LINE: warning: cause".
func (r *Report) Warnings() []string { return lines(r.warnings) }

// lines orders problems by file, as first met, and by line.
func lines(problems []problem) []string {
	rank := map[string]int{}
	for _, p := range problems {
		if _, ok := rank[p.file]; !ok {
			rank[p.file] = len(rank)
		}
	}
	var out []string
	for _, p := range slices.SortedStableFunc(slices.Values(problems), func(a, b problem) int {
		return cmp.Or(rank[a.file]-rank[b.file], a.line-b.line, strings.Compare(a.text, b.text))
	}) {
		if p.text = strings.ReplaceAll(p.text, "\n", `\n`); p.line == 0 {
			out = append(out, p.file+": "+p.text)
		} else {
			out = append(out, fmt.Sprintf("%s:%d: %s", p.file, p.line, p.text))
		}
	}
	return slices.Compact(out)
}
