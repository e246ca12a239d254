package syntax_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/taglift/taglift/rdf"
)

const triple = "<urn:s> <urn:p> <urn:o> .\n"

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for _, c := range []struct{ format, input, want string }{
		{"Turtle", "\r\n\r\n<urn:é> <urn:p> ; .", `line 3, column 17: expected an object, found ";"`},
		{"Turtle", "[] a '''a\nb''' 1 .", `line 2, column 6: expected "." or ";", found "1"`},
		{"Turtle", "# note\r[] a e:C .", `line 2, column 6: the prefix "e:" is not declared`},
		{"Turtle", "\uFEFF[] a <C> .", `line 1, column 6: <C> is relative, and there is no base`},
		{"Turtle", "[] a ?x .", `line 1, column 6: expected an object, found the variable ?x`},
		{"Turtle", "[] a 'x\xff' .", `line 1, column 6: the text is not valid UTF-8`},
		{"Turtle", "[] a 'x .\n[] a 'y' .", `line 1, column 6: a string lacks its closing quote`},
		{"Turtle", "VERSION '2'", `line 1, column 9: unknown RDF version "2"`},
		{"Turtle", "VERSION '1.1-messages' [] a 'x'@ar--rtl .", `column 32: version 1.1-messages has no base directions`},
		{"Turtle", "VERSION '1.2-basic-messages' [] a 1 ~ .", `column 37: version 1.2-basic-messages has no triple terms`},
		{"TriG", "VERSION '1.2-messages' { MESSAGE }", `column 26: expected "}", found "MESSAGE"`},
		{"TriG", "{ " + triple, `line 2, column 1: expected "}", found the end of the input`},
		{"N-Triples", "<urn:s> <urn:p>\n<urn:o> .", `line 1, column 1: a statement of N-Triples must end on the line`},
		{"N-Triples", "<urn:s> <urn:p> <urn:o> . " + triple, `line 1, column 27: expected the end of the line`},
		{"N-Triples", "<urn:s> <urn:p> <urn:o> <urn:g> .", `column 25: expected ".", found <urn:g>`},
		{"N-Quads", triple + "MESSAGE", `line 2, column 1: a message delimiter needs VERSION "1.2-messages"`},
		{"N-Quads", "VERSION \"1.2-messages\"\nmessage", `line 2, column 1: expected a subject, found "message"`},
	} {
		r := named(c.format).newReader(strings.NewReader(c.input), rdf.Options{})
		_, err := drain(r)
		wantError(t, err, c.want)
		if _, again := r.ReadQuad(); !errors.Is(again, err) {
			t.Errorf("%q: the next call gives %v", c.input, again)
		}
	}
}

func TestMessageCounts(t *testing.T) {
	for _, c := range []struct {
		version rdf.Version
		input   string
		want    []int
	}{
		{"", "", []int{0}},
		{rdf.Version12, triple + triple, []int{2}},
		{rdf.Version11Messages, "", nil},
		{rdf.Version12BasicMessages, triple + "MESSAGE\nMESSAGE\n" + triple, []int{1, 0, 1}},
		{rdf.Version12Messages, "VERSION \"1.2\"\n" + triple + "MESSAGE\n", []int{1}},
	} {
		for _, f := range formats() {
			if got := sizes(f.read(t, c.input, rdf.Options{Version: c.version})); !slices.Equal(got, c.want) {
				t.Errorf("%s, version %q, %q: got %v, want %v", f.name, c.version, c.input, got, c.want)
			}
		}
	}
}

func TestBlankNodesNeverMeet(t *testing.T) {
	const message = "_:a a [], _:1, _:_1, _:_2, _:_1_a, _:_0__1, _:a . MESSAGE "
	nodes := map[rdf.Term]bool{}
	for _, quads := range named("Turtle").read(t, strings.Repeat(message, 12), rdf.Options{Version: rdf.Version11Messages}) {
		for _, q := range quads {
			nodes[q.Subject], nodes[q.Object] = true, true
		}
	}
	if len(nodes) != 12*7 {
		t.Errorf("got %d blank nodes, want 7 in each of 12 messages", len(nodes))
	}
}

// A failing source stands for a live one: the message must arrive without it.
func TestMessageDoesNotWaitForTheNext(t *testing.T) {
	broken := errors.New("link down")
	for _, f := range formats() {
		inputs := []string{triple + "MESSAGE\n", triple + "MESSAGE\n" + triple, triple + "MESSAGE\nMESSAGE"}
		if f.name == "Turtle" {
			inputs = append(inputs, triple+"@message .\n")
		}
		for _, input := range inputs {
			source := io.MultiReader(strings.NewReader(input), iotest.ErrReader(broken))
			got, err := drain(f.newReader(source, rdf.Options{Version: rdf.Version12Messages}))
			if !slices.Equal(sizes(got), []int{1}) || !errors.Is(err, broken) {
				t.Errorf("%s, %q: got %v and %v", f.name, input, got, err)
			}
		}
	}
}

type stalled struct{}

func (stalled) Read([]byte) (int, error) { return 0, nil }

func TestBadSourceOrOptions(t *testing.T) {
	f := named("Turtle")
	_, err := drain(f.newReader(stalled{}, rdf.Options{}))
	wantError(t, err, io.ErrNoProgress.Error())
	_, err = drain(f.newReader(iotest.ErrReader(fmt.Errorf("link down: %w", io.EOF)), rdf.Options{}))
	wantError(t, err, "unexpected EOF: link down")
	_, err = f.parse("", rdf.Options{Base: "here"})
	wantError(t, err, `base: "here" is not an IRI`)
	_, err = f.parse("", rdf.Options{Version: "3"})
	wantError(t, err, "unknown RDF version")
}

func TestLimits(t *testing.T) {
	repeat := strings.Repeat
	nest := func(open, closer string) func(int) string {
		return func(n int) string { return "[] a " + repeat(open, n) + " 1 " + repeat(closer, n) + "." }
	}
	text := func(n int) string { return "[] a '" + repeat("x", n-2) + "' ." }
	objects := func(n int) string { return "[] a 1" + repeat(",1", n-1) + "." }
	for name, c := range map[string]struct {
		limit   int
		options rdf.Options
		input   func(n int) string
	}{
		"token":         {4 << 20, rdf.Options{}, text},
		"token, as set": {10, rdf.Options{MaxTokenBytes: 10}, text},
		"growing base": {20, rdf.Options{MaxTokenBytes: 20, Base: "a:/"}, func(n int) string {
			return "BASE <0123456/> BASE <" + repeat("x", n-11) + ">"
		}},
		"blank nodes":     {64, rdf.Options{}, nest("[ a ", "]")},
		"collections":     {64, rdf.Options{}, nest("(", ")")},
		"annotations":     {64, rdf.Options{}, nest("1 {| a ", "|}")},
		"triple terms":    {64, rdf.Options{}, nest("<<( [] a ", ")>>")},
		"reified triples": {64, rdf.Options{}, nest("<< [] a ", ">>")},
		"prefixes": {1024, rdf.Options{}, func(n int) (text string) {
			for i := range n {
				text += fmt.Sprintf("PREFIX p%d: <urn:> PREFIX p0: <urn:again>\n", i)
			}
			return text
		}},
		"namespace":     {4096, rdf.Options{}, func(n int) string { return "PREFIX : <a:" + repeat("x", n-2) + ">" }},
		"quads":         {250_000, rdf.Options{}, objects},
		"quads, as set": {3, rdf.Options{MaxMessageQuads: 3}, objects},
		"message bytes": {100, rdf.Options{MaxMessageBytes: 100}, func(n int) string {
			return "<s:> <p:> <o:" + repeat("x", n-6) + "> ."
		}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := named("Turtle").parse(c.input(c.limit), c.options)
			must(t, err)
			_, err = named("Turtle").parse(c.input(c.limit+1), c.options)
			wantError(t, err, fmt.Sprintf("the limit of %d", c.limit))
		})
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func endlessTriG(start, again string) rdf.Reader {
	return named("TriG").newReader(io.MultiReader(strings.NewReader(start), &endless{text: again}), rdf.Options{})
}

func TestEndlessInputMeetsALimit(t *testing.T) {
	for _, c := range [][3]string{
		{"[] a '''", "x", "4194304 bytes"},
		{"[] a _:a", ".", "4194304 bytes"},
		{"[] a ", "(", "limit of 64"},
		{"", "<< ", "limit of 64"},
		{"<a:" + strings.Repeat("x", 1<<20) + "> a 1", ",1", "67108864 bytes"},
	} {
		_, err := endlessTriG(c[0], c[1]).ReadMessage()
		wantError(t, err, c[2])
	}
}

func TestReadQuadNeedsConstantMemory(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for start, again := range map[string]string{"[] a (": "[] ", "<urn:g> { [] a 1": ", [ a 2 ]", "": "[] a [] . # note\n"} {
		r, before := endlessTriG(start, again), live()
		for range 100_000 {
			_, err := r.ReadQuad()
			must(t, err)
		}
		if grown := live() - before; grown > 256<<10 {
			t.Errorf("%q and then %q: the heap grew by %d bytes", start, again, grown)
		}
		runtime.KeepAlive(r)
	}
}
