package jelly

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/formattest"
	"github.com/taglift/taglift/rdf/nquads"
)

func read(stream []byte) ([][]rdf.Quad, error) {
	return formattest.Drain(NewReader(bytes.NewReader(stream), rdf.Options{}))
}

func TestTheSmallestTablesKeepWhatAStatementNeeds(t *testing.T) {
	for _, s := range []Stream{{Triples, 8, 0, 1}, {Quads, 8, 4, 1}, {Graphs, 8, 4, 2}} {
		messages := formattest.NewDice(2, s.Layout != Triples).Messages(300)
		got, err := read(formattest.Log(t, s.NewWriter, messages))
		must(t, err)
		formattest.WantSame(t, got, messages)
	}
}

func TestFramesAfterAResetStandAloneAndInAnyOrder(t *testing.T) {
	messages := formattest.NewDice(3, true).Messages(100)
	var frames [][]byte
	e := NewEncoder()
	for i, quads := range messages {
		e.Reset()
		for _, q := range quads {
			e.Add(&q)
		}
		frame := AppendWithMetadata(nil, e.AppendFrame(nil), "id", fmt.Sprint(i))
		bare, _ := protowire.ConsumeBytes(frame)
		for _, payload := range [][]byte{frame, bare} {
			got, err := read(payload)
			must(t, err)
			formattest.WantSame(t, got, messages[i:i+1])
		}
		frames = append(frames, frame)
	}
	slices.Reverse(frames)
	slices.Reverse(messages)
	got, err := read(slices.Concat(frames...))
	must(t, err)
	formattest.WantSame(t, got, messages)
}

func TestALargeDocumentIsWrittenAsItComes(t *testing.T) {
	var out bytes.Buffer
	w := NewWriter(&out, rdf.Options{})
	for i := range 20_000 {
		must(t, w.WriteQuad(rdf.Quad{Subject: rdf.Blank("b"), Predicate: rdf.IRI("urn:p"), Object: rdf.String(fmt.Sprintf("%020d", i))}))
	}
	early := out.Len()
	must(t, w.Close())
	got, err := read(out.Bytes())
	if must(t, err); early == 0 || len(got) != 1 || len(got[0]) != 20_000 || got[0][0].Subject != got[0][19_999].Subject {
		t.Errorf("%d bytes came early, and %d messages in all", early, len(got))
	}
}

func TestErrorsNameTheFrameAndTheCause(t *testing.T) {
	a := rdf.IRI("urn:a")
	good := formattest.Log(t, NewWriter, [][]rdf.Quad{{{Subject: a, Predicate: a, Object: rdf.String("é")}}})
	for text, stream := range map[string][]byte{
		"line 2, column 1: the input ends after":    slices.Concat(good, good[:len(good)-1]),
		"line 2, column 1: a frame is larger than":  protowire.AppendVarint(slices.Clone(good), 1<<62),
		"line 2, column 1: a frame's length is cut": append(slices.Clone(good), 0x80),
		"line 1, column 4: a string is not UTF-8":   bytes.Replace(good, []byte("é"), []byte("\xff\xff"), 1),
		"is not an IRI":  bytes.Replace(good, []byte("urn:"), []byte("u n:"), 1),
		"version is 3":   bytes.Replace(good, []byte{optionVersion << 3, 1}, []byte{optionVersion << 3, 3}, 1),
		"options change": slices.Concat(good, formattest.Log(t, Stream{Quads, 8, 0, 0}.NewWriter, [][]rdf.Quad{nil})),
	} {
		_, err := read(stream)
		formattest.WantError(t, err, text)
	}
}

func TestRDF12IsRefused(t *testing.T) {
	a := rdf.IRI("urn:a")
	for _, object := range []rdf.Term{rdf.TripleTerm(rdf.Triple{Subject: a, Predicate: a, Object: a}), rdf.LangString("a", "ar", rdf.RightToLeft)} {
		var out bytes.Buffer
		if err := NewWriter(&out, rdf.Options{}).WriteMessage([]rdf.Quad{{Subject: a, Predicate: a, Object: object}}); err == nil || out.Len() > 0 {
			t.Errorf("%v: got %v and %d bytes", object, err, out.Len())
		}
	}
}

// FuzzReader wants a syntax error, or quads that another format can hold.
func FuzzReader(f *testing.F) {
	for layout := Triples; layout <= Graphs; layout++ {
		f.Add(formattest.Log(f, Stream{layout, 8, 4, 2}.NewWriter, formattest.NewDice(4, layout != Triples).Messages(4)))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		messages, err := read(stream)
		if _, ok := errors.AsType[*rdf.SyntaxError](err); err != nil && !ok {
			t.Fatal(err)
		}
		text := formattest.Log(t, nquads.NewWriter, messages)
		formattest.WantSame(t, formattest.Read(t, nquads.NewReader(bytes.NewReader(text), rdf.Options{})), messages)
	})
}
