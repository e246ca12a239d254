// Package formattest has what the tests of JSON-LD and Jelly share. Its own
// tests take messages from each format to every other.
package formattest

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/rdf"
)

// Drain returns a reader's messages, and its failure.
func Drain(r rdf.Reader) (messages [][]rdf.Quad, err error) {
	for {
		quads, err := r.ReadMessage()
		if errors.Is(err, io.EOF) {
			return messages, nil
		} else if err != nil {
			return messages, err
		}
		messages = append(messages, quads)
	}
}

// Read returns the messages of a reader that must not fail.
func Read(t testing.TB, r rdf.Reader) [][]rdf.Quad {
	t.Helper()
	messages, err := Drain(r)
	if err != nil {
		t.Fatal(err)
	}
	return messages
}

// Log returns messages as a log.
func Log(t testing.TB, newWriter func(io.Writer, rdf.Options) rdf.Writer, messages [][]rdf.Quad) []byte {
	t.Helper()
	var out bytes.Buffer
	w := newWriter(&out, rdf.Options{Version: rdf.Version12Messages})
	for _, quads := range messages {
		if err := w.WriteMessage(quads); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// WantError fails unless err is a syntax error that says text.
func WantError(t testing.TB, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[*rdf.SyntaxError](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a syntax error with %q", err, text)
	}
}

// WantSame fails unless the messages are the same datasets, but for the labels of blank nodes.
func WantSame(t testing.TB, got, want [][]rdf.Quad) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d messages, want %d", len(got), len(want))
	}
	for i := range got {
		if !slices.Equal(outline(got[i]), outline(want[i])) {
			t.Fatalf("message %d differs:\n got %v\nwant %v", i, got[i], want[i])
		}
	}
}

// outline returns a dataset's statements in order, with each blank node named by
// a hash of what is said within three steps of it.
func outline(quads []rdf.Quad) (lines []string) {
	names := map[rdf.Term]string{}
	for range 4 {
		seen, said := map[rdf.Quad]bool{}, map[rdf.Term][]string{}
		lines = nil
		for _, q := range quads {
			if seen[q] {
				continue
			}
			seen[q] = true
			terms, line := leaves(q.Subject, q.Predicate, q.Object, q.Graph), ""
			for _, term := range terms {
				if term.Kind() == rdf.KindBlank {
					line += fmt.Sprint("_:", names[term], slices.Index(terms, term), " ")
				} else {
					line += term.String() + " "
				}
			}
			for place, term := range terms {
				if term.Kind() == rdf.KindBlank {
					said[term] = append(said[term], fmt.Sprint(place, line))
				}
			}
			lines = append(lines, line)
		}
		if len(said) == 0 {
			break
		}
		for blank, about := range said {
			slices.Sort(about)
			names[blank] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, about)))
		}
	}
	slices.Sort(lines)
	return lines
}

func leaves(terms ...rdf.Term) (flat []rdf.Term) {
	for _, term := range terms {
		if inner := term.Triple(); term.Kind() == rdf.KindTriple {
			flat = append(flat, leaves(inner.Subject, inner.Predicate, inner.Object)...)
		} else {
			flat = append(flat, term)
		}
	}
	return flat
}
