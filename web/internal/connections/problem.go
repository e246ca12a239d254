package connections

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/web/internal/workspace"
)

// maxProblems bounds the lines of a broken draft that are passed on.
const maxProblems = 10

// Problem is a mistake in the settings of a source or sink.
type Problem struct {
	// Key is a path such as "tls.ca" or "topics.0", or "" for the whole.
	Key  string `json:"key"`
	Text string `json:"text"`
}

// linesOf returns the "FILE:LINE: cause" lines of a plan's error.
func linesOf(err error) []string {
	if err == nil {
		return []string{}
	}
	return strings.Split(err.Error(), "\n")
}

func firstOf(lines []string) []string {
	if len(lines) <= maxProblems {
		return lines
	}
	return append(lines[:maxProblems:maxProblems], fmt.Sprintf("and %d more", len(lines)-maxProblems))
}

var position = regexp.MustCompile(`^[^:]*:\d+: `)

// causeOf leaves out a line's file and number.
func causeOf(line string) string { return position.ReplaceAllString(line, "") }

// problemsOf picks from the error of an edit or a plan what is about one source or sink.
func problemsOf(err error, side, name string) []Problem {
	problems := []Problem{}
	for _, line := range linesOf(err) {
		paths, text, _ := strings.Cut(causeOf(line), ": ")
		for path := range strings.SplitSeq(paths, ", ") {
			if key, ours := strings.CutPrefix(path+".", side+"."+name+"."); ours {
				problems = append(problems, Problem{strings.TrimSuffix(key, "."), text})
			}
		}
	}
	return problems
}

func asError(problems []Problem) error {
	var all []error
	for _, p := range problems {
		all = append(all, errors.New(strings.TrimPrefix(p.Key+": "+p.Text, ": ")))
	}
	return errors.Join(all...)
}

// causes returns a plan's error without positions, which in a copy of the draft
// mean nothing to the user.
func causes(lines []string) error {
	var all []error
	for _, line := range firstOf(lines) {
		all = append(all, errors.New(causeOf(line)))
	}
	return errors.Join(all...)
}

// planOf returns a plan of a copy of the draft, whose sources may be run.
func planOf(d *workspace.Draft) (*pipeline.Plan, error) {
	plan, err := d.Probe()
	return plan, causes(linesOf(err))
}

// explain returns a source's error with its remedy and without secrets, for a
// route that has no steps to show.
func (s *service) explain(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if fault, ok := errors.AsType[*southbound.Fault](err); ok && fault.Remedy != "" {
		text = fault.Err.Error() + "; " + fault.Remedy
	}
	return errors.New(s.Workspace.Draft().Scrubber()(text))
}
