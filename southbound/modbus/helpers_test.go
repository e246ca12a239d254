package modbus

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

func rows(addresses ...string) (tags []southbound.Tag) {
	for _, address := range addresses {
		tags = append(tags, southbound.Tag{Address: address})
	}
	return tags
}

// brief writes a reading as its value, as "Stale", or as "Bad:" and its status.
func brief(r tag.Reading) string {
	if r.Quality == tag.Bad {
		return fmt.Sprintf("Bad:%d%v", r.Status, r.Value)
	}
	if r.Quality == tag.Stale {
		return "Stale"
	}
	return r.Value.String()
}

// wantReadings compares a tag's readings with a pattern such as "7+ Stale 7+",
// in which + means one or more and * any number.
func wantReadings(t *testing.T, run *sourcetest.Run, address, pattern string) {
	t.Helper()
	var got, want strings.Builder
	for _, r := range run.Readings(address) {
		got.WriteString(brief(r) + " ")
	}
	for word := range strings.FieldsSeq(pattern) {
		item := strings.TrimRight(word, "+*")
		fmt.Fprintf(&want, "(%s )%s", item, word[len(item):])
	}
	if !regexp.MustCompile("^" + want.String() + "$").MatchString(got.String()) {
		t.Errorf("%s: got %s, want %s", address, &got, pattern)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	wantText(t, fmt.Sprint(err), parts...)
}

func wantWarning(t *testing.T, run *sourcetest.Run, subject string, parts ...string) {
	t.Helper()
	wantText(t, run.Supervisor.Status().Warnings[subject], parts...)
}

func wantHealthy(t *testing.T, run *sourcetest.Run) {
	t.Helper()
	if status := run.Supervisor.Status(); !status.Up || len(status.Warnings) > 0 {
		t.Errorf("the status is %+v", status)
	}
}

func wantFault(t *testing.T, err error, step southbound.Step, remedy string) {
	t.Helper()
	if fault, ok := errors.AsType[*southbound.Fault](err); !ok || fault.Step != step {
		t.Errorf("got %v, want a fault at the step %q", err, step)
	} else {
		wantText(t, fault.Remedy, remedy)
	}
}

func count(run *sourcetest.Run, name string) uint64 { return run.Supervisor.Status().Counts[name] }

// browse returns what is found, each as its address, brief reading and note.
func browse(t *testing.T, connector southbound.Connector, c sourcetest.Config, from string) (lines []string, err error) {
	t.Helper()
	s, err := sourcetest.New(t, connector, c)
	if err != nil {
		t.Fatal(err)
	}
	err = s.(southbound.Browser).Browse(t.Context(), from, func(f southbound.Found) {
		lines = append(lines, strings.TrimSpace(f.Address+" "+brief(f.Reading)+" "+f.Note))
	})
	return lines, err
}
