package syntax_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/nquads"
	"github.com/taglift/taglift/rdf/ntriples"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/rdf/turtle"
)

// format is a syntax as its users reach it.
type format struct {
	name      string
	graphs    bool
	newReader func(io.Reader, rdf.Options) rdf.Reader
	newWriter func(io.Writer, rdf.Options) rdf.Writer
}

func formats() []format {
	return []format{
		{"N-Triples", false, ntriples.NewReader, ntriples.NewWriter},
		{"N-Quads", true, nquads.NewReader, nquads.NewWriter},
		{"Turtle", false, turtle.NewReader, turtle.NewWriter},
		{"TriG", true, trig.NewReader, trig.NewWriter},
	}
}

func named(name string) format {
	all := formats()
	return all[slices.IndexFunc(all, func(f format) bool { return f.name == name })]
}

// drain returns the messages up to the end of the input or the first error.
func drain(r rdf.Reader) (messages [][]rdf.Quad, err error) {
	for {
		quads, err := r.ReadMessage()
		if errors.Is(err, io.EOF) {
			return messages, nil
		}
		if err != nil {
			return messages, err
		}
		messages = append(messages, quads)
	}
}

func (f format) parse(text string, o rdf.Options) ([][]rdf.Quad, error) {
	return drain(f.newReader(strings.NewReader(text), o))
}

func (f format) read(t testing.TB, text string, o rdf.Options) [][]rdf.Quad {
	t.Helper()
	messages, err := f.parse(text, o)
	if err != nil {
		t.Fatalf("%s: %v in:\n%s", f.name, err, text)
	}
	return messages
}

func (f format) write(t testing.TB, messages [][]rdf.Quad, o rdf.Options) string {
	t.Helper()
	var out bytes.Buffer
	w := f.newWriter(&out, o)
	for _, quads := range messages {
		must(t, w.WriteMessage(quads))
	}
	must(t, w.Close())
	return out.String()
}

// roundTrip checks that the messages read back as they were written.
func (f format) roundTrip(t testing.TB, messages [][]rdf.Quad, o rdf.Options) {
	t.Helper()
	wantSame(t, f.read(t, f.write(t, messages, o), rdf.Options{}), messages)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func wantSame(t testing.TB, got, want [][]rdf.Quad) {
	t.Helper()
	if !slices.EqualFunc(got, want, isomorphic) {
		t.Fatalf("the messages differ:\n got %v\nwant %v", got, want)
	}
}

// isomorphic reports whether a and b are one dataset, but for blank node labels.
func isomorphic(a, b []rdf.Quad) bool {
	a, b = distinct(a), distinct(b)
	return len(a) == len(b) && renaming{}.embeds(a, b)
}

func distinct(quads []rdf.Quad) []rdf.Quad {
	seen := map[rdf.Quad]bool{}
	return slices.DeleteFunc(slices.Clone(quads), func(q rdf.Quad) bool {
		defer func() { seen[q] = true }()
		return seen[q]
	})
}

// renaming pairs blank nodes one to one: "<x" maps to y, and ">y" to x.
type renaming map[string]string

// embeds searches for a way to extend r so that it takes every quad of a to b.
func (r renaming) embeds(a, b []rdf.Quad) bool {
	if len(a) == 0 {
		return true
	}
	for _, q := range b {
		if q.Predicate != a[0].Predicate {
			continue
		}
		next := maps.Clone(r)
		if next.pair(a[0].Subject, q.Subject) && next.pair(a[0].Object, q.Object) && next.pair(a[0].Graph, q.Graph) && next.embeds(a[1:], b) {
			return true
		}
	}
	return false
}

func (r renaming) pair(a, b rdf.Term) bool {
	switch {
	case a.Kind() == rdf.KindTriple && b.Kind() == rdf.KindTriple:
		x, y := a.Triple(), b.Triple()
		return x.Predicate == y.Predicate && r.pair(x.Subject, y.Subject) && r.pair(x.Object, y.Object)
	case a.Kind() == rdf.KindBlank && b.Kind() == rdf.KindBlank:
		x, y := a.Value(), b.Value()
		if r["<"+x] == "" && r[">"+y] == "" {
			r["<"+x], r[">"+y] = y, x
		}
		return r["<"+x] == y
	}
	return a == b
}

func TestIsomorphic(t *testing.T) {
	read := func(text string) []rdf.Quad { return named("Turtle").read(t, text, rdf.Options{})[0] }
	for text, want := range map[string]bool{
		"_:y a _:z . _:x a _:y .":             true,
		"_:x a _:y . _:y a _:x .":             false,
		"_:x a _:y . _:z a _:w .":             false,
		"_:x a _:y . _:y a _:z . _:z a _:z .": false,
	} {
		if got := isomorphic(read("_:a a _:b . _:b a _:c ."), read(text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
