package store

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/taglift/taglift/message"
)

// dump returns all that a store's logs hold as N-Quads, with the rest in comments.
func dump(t *testing.T, s *Store) (text []byte) {
	renderer, described := message.NewRenderer(message.NQuads), map[[16]byte]bool{}
	for _, l := range s.allLogs() {
		r := l.Read(0)
		for batch := must(r.Next()); !batch.IsEmpty(); batch = must(r.Next()) {
			text = fmt.Appendf(text, "# A commit after %d lost messages, with the note %q\n", batch.Dropped+batch.Damaged, r.Note())
			for _, m := range batch.Messages {
				text = fmt.Appendf(text, "# %s from %q at %d\n", m.ID, m.Source, m.Received)
				for _, reading := range m.Readings {
					text = fmt.Appendf(text, "# %s: bits %x, flags %d\n", reading.Series.Name, reading.Value.Uint(), reading.Flags)
					if key := reading.Series.Key(); !described[key] {
						context := message.Context(reading.Series)
						text, described[key] = must(renderer.AppendDocument(text, &context)), true
					}
				}
				text = must(renderer.AppendDocument(text, &m))
			}
		}
		check(t, r.Close())
	}
	return text
}

// The files in testdata/v1 are what the first release wrote, of made-up data, over
// three runs, one of which ends in a torn frame. Stores like it are in the field:
// never write them again, and never change what is expected of them.
func TestAVersion1StoreStillOpens(t *testing.T) {
	o := options(t.TempDir())
	check(t, os.CopyFS(o.Dir, os.DirFS("testdata/v1/store")))
	s := start(t, o)
	got, want := strings.Split(string(dump(t, s)), "\n"), strings.Split(string(must(os.ReadFile("testdata/v1/expected.nq"))), "\n")
	for i := range max(len(got), len(want)) {
		if i == min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("line %d:\n got %q\nwant %q", i+1, got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}

	var facts string
	for _, c := range s.Cursors() {
		offset, state := c.Position()
		facts += fmt.Sprintf("%s on %s at %d, hold %v, state %q\n", c.Name(), c.Log().Name(), offset, c.Holds(), state)
	}
	facts += fmt.Sprintf("%q\n", s.Recall(""))
	letters, _ := deadLetters(t, s)
	for _, d := range letters {
		facts += fmt.Sprintf("dead letter %d of %s%s: %s\n", d.Number, d.Source, d.Sink, d.Reason)
	}
	const wantFacts = `sink:cloud on plant at 2, hold true, state "its own"
sink:screen on plant at 5, hold false, state ""
stream:minute on minute at 1, hold true, state "a checkpoint"
map["key":"value"]
dead letter 1 of sensors: not JSON
dead letter 3 of cloud: too large
`
	if facts != wantFacts {
		t.Fatalf("got:\n%swant:\n%s", facts, wantFacts)
	}
	part := letters[1].Message
	if text := must(message.NewRenderer(message.NQuads).AppendDocument(nil, part)); part.ID.Part != 2 || string(text) != string(letters[1].Payload) {
		t.Errorf("the dead letter's message is %s:\n%s", part.ID, text)
	}

	extend(t, s.Log("plant"), 1, 0)
	if got := audit(t, s.Log("plant"), 6); got != (books{delivered: 1}) {
		t.Errorf("after one more message: %+v", got)
	}
}
