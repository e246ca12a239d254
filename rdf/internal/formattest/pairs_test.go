package formattest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

// convert copies a quad at a time, in constant memory.
func convert(r rdf.Reader, w rdf.Writer) error {
	for {
		q, err := r.ReadQuad()
		switch {
		case errors.Is(err, io.EOF):
			return w.Close()
		case errors.Is(err, rdf.ErrEndOfMessage):
			err = w.WriteMessage(nil)
		case err == nil:
			err = w.WriteQuad(q)
		}
		if err != nil {
			return err
		}
	}
}

var asLog = rdf.Options{Version: rdf.Version12Messages}

func TestEveryPairOfFormats(t *testing.T) {
	for _, from := range message.Formats() {
		for _, to := range message.Formats() {
			t.Run(from.String()+" to "+to.String(), func(t *testing.T) {
				messages := append(NewDice(uint64(from)<<8|uint64(to), from.HasGraphs() && to.HasGraphs()).Messages(40), nil)
				var out bytes.Buffer
				if err := convert(from.NewReader(bytes.NewReader(Log(t, from.NewWriter, messages)), rdf.Options{}), to.NewWriter(&out, asLog)); err != nil {
					t.Fatal(err)
				}
				got := Read(t, to.NewReader(iotest.OneByteReader(&out), rdf.Options{}))
				WantSame(t, got, messages)
				owners := map[rdf.Term]int{}
				for i, quads := range got {
					for _, q := range quads {
						for _, term := range []rdf.Term{q.Subject, q.Object, q.Graph} {
							if first, seen := owners[term]; seen && first != i && term.Kind() == rdf.KindBlank {
								t.Fatalf("messages %d and %d share %v", first, i, term)
							}
							owners[term] = i
						}
					}
				}
			})
		}
	}
}

func TestOutlineTellsBlankNodesApart(t *testing.T) {
	link := func(from, to string) rdf.Quad {
		return rdf.Quad{Subject: rdf.Blank(from), Predicate: rdf.IRI("urn:p"), Object: rdf.Blank(to)}
	}
	chain := outline([]rdf.Quad{link("a", "b"), link("b", "c")})
	if !slices.Equal(chain, outline([]rdf.Quad{link("y", "z"), link("x", "y")})) || slices.Equal(chain, outline([]rdf.Quad{link("a", "b"), link("c", "d")})) {
		t.Error("a chain must equal itself relabelled, and nothing else")
	}
}

func TestAPlainDocumentIsOneMessage(t *testing.T) {
	a := rdf.IRI("urn:a")
	good, bad := rdf.Quad{Subject: a, Predicate: a, Object: rdf.String("\xff")}, rdf.Quad{Subject: a, Predicate: rdf.IRI("no scheme"), Object: a}
	for _, f := range message.Formats() {
		var out, empty bytes.Buffer
		w := f.NewWriter(&out, rdf.Options{})
		if w.WriteMessage([]rdf.Quad{good, bad}) == nil || out.Len() > 0 || w.WriteMessage([]rdf.Quad{good}) != nil || w.WriteQuad(good) == nil || w.Close() != nil {
			t.Errorf("%s must refuse a bad message, take a good one, and refuse a second", f)
		}
		WantSame(t, Read(t, f.NewReader(&out, rdf.Options{})), [][]rdf.Quad{{{Subject: a, Predicate: a, Object: rdf.String("\uFFFD")}}})
		if err := f.NewWriter(&empty, rdf.Options{}).Close(); err != nil {
			t.Fatal(err)
		}
		WantSame(t, Read(t, f.NewReader(&empty, rdf.Options{})), [][]rdf.Quad{nil})
	}
}

func TestAReaderNeverWaitsForTheNextMessage(t *testing.T) {
	stalled := errors.New("this read would block")
	for _, f := range message.Formats() {
		for _, messages := range [][][]rdf.Quad{{nil}, NewDice(1, false).Messages(5)} {
			got, err := Drain(f.NewReader(io.MultiReader(bytes.NewReader(Log(t, f.NewWriter, messages)), iotest.ErrReader(stalled)), rdf.Options{}))
			if WantSame(t, got, messages); !errors.Is(err, stalled) {
				t.Errorf("%s: got %v", f, err)
			}
		}
	}
}

func TestLimitsOfAMessage(t *testing.T) {
	a := rdf.IRI("urn:a")
	quads := []rdf.Quad{{Subject: a, Predicate: a, Object: rdf.String(string(bytes.Repeat([]byte("x"), 300)))}, {Subject: a, Predicate: a, Object: a}}
	for _, f := range message.Formats() {
		for limit, o := range map[string]rdf.Options{"of 1": {MaxMessageQuads: 1}, "of 200": {MaxMessageBytes: 200}, "of 100": {MaxTokenBytes: 100}} {
			_, err := Drain(f.NewReader(bytes.NewReader(Log(t, f.NewWriter, [][]rdf.Quad{quads})), o))
			WantError(t, err, "limit "+limit)
		}
	}
}
