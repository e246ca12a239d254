// Package suitetest reads the W3C's test suites, compares results but for the
// labels of blank nodes, and asks peers.
package suitetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/trig"
)

// MF is the namespace of manifests.
const MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"

// Must returns a function that yields v, or ends the test with err.
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		if err != nil {
			t.Helper()
			t.Fatal(err)
		}
		return v
	}
}

// Files holds the text of each file by its IRI.
type Files map[string]string

// Load reads a .tar.gz whose files are published under root.
func Load(t testing.TB, archive, root string) Files {
	t.Helper()
	r := tar.NewReader(Must(gzip.NewReader(bytes.NewReader(Must(os.ReadFile(archive))(t))))(t))
	for files := (Files{}); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files[root+path.Clean(Must(header, err)(t).Name)] = string(Must(io.ReadAll(r))(t))
	}
}

// Text returns a file.
func (f Files) Text(t testing.TB, iri string) string {
	t.Helper()
	text, ok := f[iri]
	if !ok {
		t.Fatalf("the archive lacks %s", iri)
	}
	return text
}

// Graph returns a Turtle file.
func (f Files) Graph(t testing.TB, iri string) Graph {
	t.Helper()
	return Parse(t, f.Text(t, iri), iri)
}

// Entries calls visit for each test of a manifest, and of those that it includes.
func (f Files) Entries(t testing.TB, manifest string, visit func(g Graph, entry rdf.Term)) {
	g := f.Graph(t, manifest)
	for _, q := range g {
		switch q.Predicate.Value() {
		case MF + "entries":
			for _, entry := range g.List(q.Object) {
				visit(g, entry)
			}
		case MF + "include":
			included := []rdf.Term{q.Object}
			if q.Object.Kind() == rdf.KindBlank {
				included = g.List(q.Object)
			}
			for _, iri := range included {
				f.Entries(t, iri.Value(), visit)
			}
		}
	}
}

// Graph is a small graph that is searched without an index.
type Graph []rdf.Quad

// Parse reads Turtle or TriG.
func Parse(t testing.TB, text, base string) Graph {
	t.Helper()
	return Must(trig.NewReader(strings.NewReader(text), rdf.Options{Base: base}).ReadMessage())(t)
}

// All returns the objects of a predicate. The zero subject stands for any.
func (g Graph) All(subject rdf.Term, predicate string) (objects []rdf.Term) {
	for i := range g {
		if q := &g[i]; q.Predicate.Value() == predicate && (subject.IsZero() || q.Subject == subject) {
			objects = append(objects, q.Object)
		}
	}
	return objects
}

// One returns the first of All, or the zero Term.
func (g Graph) One(subject rdf.Term, predicate string) rdf.Term {
	return append(g.All(subject, predicate), rdf.Term{})[0]
}

// List returns the members of an RDF list.
func (g Graph) List(head rdf.Term) (members []rdf.Term) {
	for ; head.Kind() == rdf.KindBlank; head = g.One(head, rdf.RDF+"rest") {
		members = append(members, g.One(head, rdf.RDF+"first"))
	}
	return members
}

// Ask gives a peer a request in JSON, and decodes what it prints.
func Ask[T any](t testing.TB, peer *exec.Cmd, request any) (answer T) {
	t.Helper()
	var complaints strings.Builder
	peer.Stdin, peer.Stderr = bytes.NewReader(Must(json.Marshal(request))(t)), &complaints
	out, err := peer.Output()
	if err = errors.Join(err, json.Unmarshal(out, &answer)); err != nil {
		t.Fatalf("%v: %v\n%s", peer, err, &complaints)
	}
	return answer
}
