package api

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// maxProblems bounds the lines of a broken draft that are passed on.
const maxProblems = 10

// Problem is a mistake in the settings of a source, a stream or a sink.
type Problem struct {
	// Key is a path such as "tls.ca" or "topics.0", or "" for the whole.
	Key  string `json:"key"`
	Text string `json:"text"`
}

// LinesOf returns the "FILE:LINE: cause" lines of a plan's error.
func LinesOf(err error) []string {
	if err == nil {
		return []string{}
	}
	return strings.Split(err.Error(), "\n")
}

// FirstOf shortens a list of such lines.
func FirstOf(lines []string) []string {
	if len(lines) <= maxProblems {
		return lines
	}
	return append(lines[:maxProblems:maxProblems], fmt.Sprintf("and %d more", len(lines)-maxProblems))
}

var position = regexp.MustCompile(`^[^:]*:\d+: `)

// CauseOf leaves out a line's file and number.
func CauseOf(line string) string { return position.ReplaceAllString(line, "") }

// ProblemsOf picks from the error of an edit or a plan what is about one entry of a key such as "sinks".
func ProblemsOf(err error, side, name string) []Problem {
	problems := []Problem{}
	for _, line := range LinesOf(err) {
		paths, text, _ := strings.Cut(CauseOf(line), ": ")
		for path := range strings.SplitSeq(paths, ", ") {
			if key, ours := strings.CutPrefix(path+".", side+"."+name+"."); ours {
				problems = append(problems, Problem{strings.TrimSuffix(key, "."), text})
			}
		}
	}
	return problems
}

// AsError returns nil if there are no problems.
func AsError(problems []Problem) error {
	var all []error
	for _, p := range problems {
		all = append(all, errors.New(strings.TrimPrefix(p.Key+": "+p.Text, ": ")))
	}
	return errors.Join(all...)
}

// Causes returns a plan's error without positions, which in a copy of the draft
// mean nothing to the user.
func Causes(lines []string) error {
	var all []error
	for _, line := range FirstOf(lines) {
		all = append(all, errors.New(CauseOf(line)))
	}
	return errors.Join(all...)
}
