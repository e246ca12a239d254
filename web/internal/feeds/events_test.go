package feeds_test

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/web/internal/webtest"
)

type event struct{ kind, id, data string }

// listener reads events as a browser does, and remembers the last ID.
type listener struct {
	t     *testing.T
	body  io.ReadCloser
	lines *bufio.Scanner
	last  string
}

func (p *plant) listen(query string, headers ...string) *listener {
	response := p.do("/streams/plant/events"+query, headers...)
	p.t.Cleanup(func() { response.Body.Close() })
	l := &listener{t: p.t, body: response.Body, lines: bufio.NewScanner(response.Body)}
	l.next() // The greeting, which has no data.
	return l
}

func (l *listener) next() (e event) {
	l.t.Helper()
	var data []string
	for l.lines.Scan() {
		switch field, value, _ := strings.Cut(l.lines.Text(), ": "); field {
		case "":
			return event{e.kind, l.last, strings.Join(data, "\n")}
		case "event":
			e.kind = value
		case "id":
			l.last = value
		case "data":
			data = append(data, value)
		}
	}
	l.t.Fatal("the stream ended: ", l.lines.Err())
	return e
}

// want reads the context of the one tag, and then the messages.
func (l *listener) want(format message.Format, messages ...message.Message) {
	l.t.Helper()
	if e := l.next(); e.kind != "context" || !strings.Contains(e.data, "Sensor") {
		l.t.Fatalf("got %+v, want the context", e)
	}
	for _, m := range messages {
		e := l.next()
		got, err := format.NewReader(strings.NewReader(e.data), rdf.Options{}).ReadMessage()
		want := m.Expand()
		if err != nil || e.kind != "message" || e.id != m.ID.String() || len(got) != len(want) || slices.ContainsFunc(want, func(q rdf.Quad) bool { return !slices.Contains(got, q) }) {
			l.t.Fatalf("got %+v, %v; want %s", e, err, m.ID)
		}
	}
}

func TestEventsResumeFromTheLastID(t *testing.T) {
	p := start(t, webtest.Head, "")
	cutOff := p.listen("")
	cutOff.body.Close()
	old := p.store(p.readings(3)...)
	p.listen("", "Last-Event-ID", cutOff.last).want(message.JSONLD, old...)

	live, cutOff := p.listen("?format=trig"), p.listen("")
	cutOff.body.Close()
	fresh := p.store(append(p.readings(2), message.Message{})...)
	live.want(message.TriG, fresh...)
	live.body.Close()
	missed := p.store(p.readings(2)...)
	p.listen("?from=earliest", "Last-Event-ID", live.last).want(message.JSONLD, missed...)
	p.listen("", "Last-Event-ID", cutOff.last).want(message.JSONLD, slices.Concat(fresh, missed)...)
	p.listen("?from=2026-01-01T00:00:01Z").want(message.JSONLD, old[1:]...)

	restored := old[1].ID
	restored.Epoch++
	again := p.listen("", "Last-Event-ID", restored.String())
	if e := again.next(); e.kind != "gap" || !strings.Contains(e.data, restored.String()) {
		t.Errorf("got %+v", e)
	}
	again.want(message.JSONLD, old...)
}

func TestEventsAreWrappedOrRefusedOneByOne(t *testing.T) {
	p := start(t, webtest.Head, "")
	a := rdf.IRI("urn:a")
	stored := p.store(
		message.Message{Quads: []rdf.Quad{{Subject: a, Predicate: a, Object: rdf.TripleTerm(rdf.Triple{Subject: a, Predicate: a, Object: a})}}},
		message.Message{Quads: []rdf.Quad{{Subject: rdf.Blank("b"), Predicate: a, Object: rdf.String("\r\n\nid: x\n")}}},
	)
	l := p.listen("?from=earliest&envelope=true&skolemize=true")
	if e := l.next(); e.kind != "refused" || e.id != stored[0].ID.String() || !strings.Contains(e.data, "triple terms") {
		t.Errorf("got %+v", e)
	}
	if e := l.next(); e.id != stored[1].ID.String() || !strings.Contains(e.data, e.id) || !strings.Contains(e.data, "urn:taglift:genid:") {
		t.Errorf("got %+v", e)
	}
}
