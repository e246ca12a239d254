package feeds_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/web/internal/webtest"
)

func TestLdesClientReadsEveryMessageInOrder(t *testing.T) {
	p := start(t, webtest.Head, "")
	messages := p.readings(105)
	blank := []rdf.Quad{{Subject: rdf.Blank("b"), Predicate: rdf.IRI("urn:p"), Object: rdf.String("a\n\"b")}}
	messages[3].Readings, messages[4].Readings, messages[5].Readings = nil, nil, nil
	messages[4].Quads, messages[5].Quads = blank, blank
	stored := p.store(messages...)

	token := strings.TrimPrefix(p.AsViewer(p.Request("GET", "/", nil)).Header.Get("Authorization"), "Bearer ")
	cli, _ := testenv.Tool("node/node_modules/ldes-client/dist/bin/cli.js")
	var stderr strings.Builder
	cmd := testenv.Node(t, cli, p.URL+"/api/v1/streams/plant/ldes", "--ordered", "ascending", "--basic-auth", "token:"+token)
	cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("ldes-client: %v\n%s", err, &stderr)
	}
	out = regexp.MustCompile(`> (\d+) `).ReplaceAll(out, []byte(`> "$1"^^<`+rdf.XSDInteger+"> ")) // But for these, it prints N-Quads.
	quads, err := message.NQuads.NewReader(bytes.NewReader(out), rdf.Options{}).ReadMessage()
	if err != nil {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	graphs, blanks := map[string][]rdf.Quad{}, map[rdf.Term]bool{}
	for _, q := range quads {
		name := q.Graph.Value()
		if q.Graph = (rdf.Term{}); q.Subject.Kind() == rdf.KindBlank {
			blanks[q.Subject], q.Subject = true, rdf.Blank("b")
		}
		graphs[name] = append(graphs[name], q)
	}
	offsets := values(quads, ":offset")
	if len(offsets) != len(stored) || len(blanks) != 2 {
		t.Fatalf("%d members with %d blank nodes, want %d with 2\n%s", len(offsets), len(blanks), len(stored), &stderr)
	}
	for i, m := range stored {
		got, want := graphs[m.ID.String()], m.Expand()
		if offsets[i] != fmt.Sprint(i) || len(got) != len(want) || slices.ContainsFunc(want, func(q rdf.Quad) bool { return !slices.Contains(got, q) }) {
			t.Fatalf("member %d has the offset %s and\n%v\nwant\n%v", i, offsets[i], got, want)
		}
	}
}

func TestAPageGrowsAndThenNeverChanges(t *testing.T) {
	p := start(t, webtest.Head, "")
	p.store(p.readings(99)...)
	_, open, quads := p.get("/streams/plant/ldes/0")
	if len(values(quads, "#member")) != 99 || values(quads, "#relation") != nil || strings.Contains(open.Get("Cache-Control"), "immutable") {
		t.Errorf("the open page has %v and %d statements", open, len(quads))
	}
	if status, _, _ := p.get("/streams/plant/ldes/0", "If-None-Match", open.Get("ETag")); status != http.StatusNotModified {
		t.Errorf("an unchanged page gives %d", status)
	}
	p.store(p.readings(1)...)
	for _, query := range []string{"", "?format=jsonld", "?format=jelly"} {
		_, closed, quads := p.get("/streams/plant/ldes/0"+query, "If-None-Match", open.Get("ETag"))
		if len(values(quads, "#member")) != 100 || values(quads, "#immutable") == nil || !strings.Contains(closed.Get("Cache-Control"), "immutable") {
			t.Fatalf("the closed page has %v and %d statements", closed, len(quads))
		}
		if status, next, quads := p.get(values(quads, "#node")[0]); status != http.StatusOK || len(quads) != 1 || next.Get("Content-Type") != closed.Get("Content-Type") {
			t.Errorf("the next page gives %d, %v and %v", status, next, quads)
		}
	}
	p.store(p.readings(150)...)
	if _, _, root := p.get("/streams/plant/ldes?from=2026-01-01T00:03:30Z"); !strings.HasSuffix(values(root, "#node")[0], "/ldes/2") {
		t.Errorf("a view from message 210 leads to %s", values(root, "#node"))
	}
}

func TestWhatIsDeletedForRoomIsReported(t *testing.T) {
	p := start(t, strings.Replace(webtest.Head, "64MiB", "4MiB, when_full: drop_oldest", 1), "")
	first := p.store(p.readings(200)...)[0]
	for p.log.First() < 200 {
		noise := make([]byte, 100<<10)
		_, _ = rand.Read(noise) // It never fails.
		a := rdf.IRI("urn:a")
		p.store(message.Message{Quads: []rdf.Quad{{Subject: a, Predicate: a, Object: rdf.String(fmt.Sprintf("%x", noise))}}})
	}
	if status, _, _ := p.get("/streams/plant/ldes/0"); status != http.StatusGone {
		t.Errorf("a deleted page gives %d", status)
	}
	if _, _, root := p.get("/streams/plant/ldes"); !strings.HasSuffix(values(root, "#node")[0], "/ldes/2") {
		t.Errorf("the view leads to %s", values(root, "#node"))
	}
	if e := p.listen("?from=" + first.ID.String()).next(); e.kind != "gap" || e.data != fmt.Sprintf(`{"dropped":%d}`, p.log.First()-1) {
		t.Errorf("got %+v", e)
	}
}
