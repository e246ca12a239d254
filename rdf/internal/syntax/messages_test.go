package syntax_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
)

func loadCases(t *testing.T, name string, cases any) {
	text, err := os.ReadFile(testenv.Shared(t, "rdf/rdf-messages/"+name))
	must(t, err)
	must(t, json.Unmarshal(text, cases))
}

func wantSyntaxError(t *testing.T, f format, input string) {
	t.Helper()
	_, err := f.parse(input, rdf.Options{})
	if _, ok := errors.AsType[*rdf.SyntaxError](err); !ok {
		t.Errorf("got %v, want a syntax error", err)
	}
}

func TestMessagesOfficialCases(t *testing.T) {
	var cases []struct {
		ID, Kind, Input string
		Formats         []string
		Messages        [][]string
	}
	loadCases(t, "official-tests.json", &cases)
	count, runs := 0, 0
	for _, c := range cases {
		if c.Kind == "ndjson-ld" {
			continue
		}
		count, runs = count+1, runs+len(c.Formats)
		var want [][]rdf.Quad
		for _, lines := range c.Messages {
			want = append(want, named("N-Quads").read(t, strings.Join(lines, "\n"), rdf.Options{})...)
		}
		for _, name := range c.Formats {
			t.Run(c.ID+"/"+name, func(t *testing.T) {
				switch f := named(name); c.Kind {
				case "parse":
					got := f.read(t, c.Input, rdf.Options{})
					wantSame(t, got, want)
					// Taken together too, so that no blank node spans messages.
					wantSame(t, [][]rdf.Quad{slices.Concat(got...)}, [][]rdf.Quad{slices.Concat(want...)})
				case "round-trip":
					f.roundTrip(t, want, rdf.Options{Version: rdf.Version12Messages})
				case "error":
					wantSyntaxError(t, f, c.Input)
				default:
					t.Fatalf("unknown kind of case %q", c.Kind)
				}
			})
		}
	}
	if count != 16 || runs != 44 {
		t.Errorf("ran %d cases %d times, want 16 and 44", count, runs)
	}
}

func TestMessagesEdgeCases(t *testing.T) {
	var cases []struct {
		Name, Format, Input string
		Sizes               []int `json:"quads_per_message"`
		Error               bool
	}
	loadCases(t, "edge-cases.json", &cases)
	if len(cases) != 30 {
		t.Errorf("there are %d cases, want 30", len(cases))
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if c.Error {
				wantSyntaxError(t, named(c.Format), c.Input)
			} else if got := sizes(named(c.Format).read(t, c.Input, rdf.Options{})); !slices.Equal(got, c.Sizes) {
				t.Errorf("the messages hold %v quads, want %v", got, c.Sizes)
			}
		})
	}
}

func sizes(messages [][]rdf.Quad) (all []int) {
	for _, quads := range messages {
		all = append(all, len(quads))
	}
	return all
}
