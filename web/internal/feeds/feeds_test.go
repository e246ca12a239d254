package feeds_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/webtest"
)

// plant is a gateway whose source never connects: the test stores the messages.
type plant struct {
	*webtest.Rig
	t   *testing.T
	log *store.Log
}

func start(t *testing.T, head, more string) *plant {
	t.Parallel()
	r := webtest.Start(t, map[string]string{
		"gateway.yaml": head + "sources:\n  s: {type: mqtt, url: 'mqtt://" + testenv.FreeAddr(t) + "', topics: [t]}\n" + more,
	})
	l, err := r.Gateway.Log("plant")
	if err != nil {
		t.Fatal(err)
	}
	return &plant{r, t, l}
}

const midnight = 1767225600e9

// readings returns messages that are a second apart.
func (p *plant) readings(n int) (messages []message.Message) {
	series := p.Gateway.Plan().Mapping.Sample(mapping.Tag{Source: "s", Address: "t"}, nil).Series
	end, _ := p.log.End()
	for i := range int64(n) {
		at := midnight + (int64(end)+i)*1e9
		messages = append(messages, message.Message{Source: "s", Received: at, Readings: []message.Reading{{Series: series, Value: tag.Int(i), Time: at}}})
	}
	return messages
}

// store returns the messages as the store has them.
func (p *plant) store(messages ...message.Message) (stored []message.Message) {
	p.t.Helper()
	end, _ := p.log.End()
	durable := make(chan struct{})
	if err := p.log.WaitForRoom(p.t.Context(), false); err != nil {
		p.t.Fatal(err)
	} else if err := p.log.Append(store.Entry{Messages: messages, Durable: func() { close(durable) }}); err != nil {
		p.t.Fatal(err)
	}
	<-durable
	testenv.Eventually(p.t, "the messages", func() bool { now, _ := p.log.End(); return now > end })
	for m, err := range p.log.Messages(end) {
		if err != nil {
			p.t.Fatal(err)
		}
		stored = append(stored, *m)
	}
	return stored
}

func (p *plant) do(path string, headers ...string) *http.Response {
	p.t.Helper()
	request := p.AsViewer(p.Request("GET", strings.TrimPrefix(path, p.URL+"/api/v1"), nil))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	return response
}

// get returns an answer's status, headers and statements.
func (p *plant) get(path string, headers ...string) (int, http.Header, []rdf.Quad) {
	p.t.Helper()
	response := p.do(path, headers...)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode, response.Header, nil
	}
	format, _, _ := message.FormatOf(response.Header.Get("Content-Type"))
	quads, err := format.NewReader(response.Body, rdf.Options{}).ReadMessage()
	if err != nil {
		p.t.Fatalf("%s: %v", path, err)
	}
	return response.StatusCode, response.Header, quads
}

// values returns the objects of the predicates that end in a name.
func values(quads []rdf.Quad, name string) (found []string) {
	for _, q := range quads {
		if strings.HasSuffix(q.Predicate.Value(), name) {
			found = append(found, q.Object.Value())
		}
	}
	return found
}

func TestProfile(t *testing.T) {
	p := start(t, webtest.Head, "streams:\n"+
		"  minute: {from: [plant], window: {type: tumbling, size: 1m}, aggregate: [avg]}\n"+
		"  other: {from: [plant], window: {type: tumbling, size: 1m}, aggregate: [avg], template: saref}\n")
	p.store(p.readings(1)...)
	_, header, profile := p.get("/streams/plant/profile", "Accept", "text/html, application/trig;q=0.5, application/ld+json;q=0.9")
	got := fmt.Sprint(header.Get("Content-Type"), values(profile, "#timestampPath"), values(profile, "#sequencePath"),
		values(profile, ":observationTimePath"), values(profile, "#startingFrom"))
	if want := "application/ld+json[" + message.TimestampPath + "] [urn:taglift:offset] [http://www.w3.org/ns/sosa/resultTime] [2026-01-01T00:00:00Z]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for link, want := range map[string]string{"#shapesGraph": "#targetClass", ":context": "#label", "#view": "#relation"} {
		if _, _, quads := p.get(values(profile, link)[0]); len(values(quads, want)) == 0 {
			t.Errorf("%s leads to %v", link, quads)
		}
	}
	for stream, want := range map[string]int{"minute": 1, "other": 0, "dead-letters": 0} {
		if status, _, quads := p.get("/streams/" + stream + "/profile?format=turtle"); status != http.StatusOK || len(values(quads, "#shapesGraph")) != want {
			t.Errorf("%s: got %d %v", stream, status, quads)
		}
	}
}

func TestRefusals(t *testing.T) {
	p := start(t, webtest.Head, "")
	for _, path := range []string{"/streams/plant/profile", "/streams/plant/context", "/streams/plant/ldes", "/streams/plant/ldes/0", "/streams/plant/events", "/shapes/sosa"} {
		request := p.AsStranger(p.Request("GET", path, nil))
		if status, _ := p.Send(request); status != http.StatusUnauthorized {
			t.Errorf("%s without a login: got %d", path, status)
		}
		request = p.AsStranger(p.Request("GET", path, nil))
		request.SetBasicAuth("token", "wrong")
		if status, _ := p.Send(request); status != http.StatusUnauthorized {
			t.Errorf("%s with a wrong token: got %d", path, status)
		}
	}
	for path, want := range map[string]string{
		"/streams/plnt/ldes":                                  "no stream",
		"/shapes/mine":                                        "mine",
		"/streams/plant/ldes/1":                               "no page 1 yet",
		"/streams/plant/ldes/18446744073709551615":            "yet",
		"/streams/plant/ldes?format=turtle":                   "turtle cannot hold",
		"/streams/plant/profile?format=jsnld":                 "jsonld",
		"/streams/plant/events?format=jelly":                  "events are text",
		"/streams/plant/events?format=turtle&envelope=true":   "turtle cannot hold",
		"/streams/plant/events?from=urn:taglift:msg:a:b:01:2": "the ID of a message of this stream",
	} {
		if status, body := p.Send(p.Request("GET", path, nil)); status/100 != 4 || !bytes.Contains(body, []byte(want)) {
			t.Errorf("%s: got %d %s", path, status, body)
		}
	}
}
