package central

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/internal/testenv/natscluster"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/tag"
)

func TestMain(m *testing.M) {
	natscluster.ServeIfAsked()
	os.Exit(m.Run())
}

const (
	sosa    = "http://www.w3.org/ns/sosa/"
	minutes = "streams: {minute: {window: {type: tumbling, size: 1m}, aggregate: [sum]}}\n"
)

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// rig is a server, and a folder for configurations.
type rig struct {
	*natscluster.Cluster
	t   *testing.T
	dir string
}

func newRig(t *testing.T) *rig { return &rig{natscluster.Start(t, 1), t, t.TempDir()} }

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		testenv.Must(t, err)
		return v
	}
}

func loaderOf(t *testing.T, dir, site, text string) pipeline.Loader {
	path := filepath.Join(dir, site+".yaml")
	head := fmt.Sprintf("version: 1\nsite: {id: %s, base: 'https://plant.example/%[1]s/', vocabulary: 'https://plant.example/'}\n", site)
	testenv.Must(t, os.WriteFile(path, []byte(head+text), 0o600))
	return pipeline.Loader{Path: path, Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Connectors: pipeline.Connectors{Sinks: []northbound.Connector{Sink()}}}
}

// tier also makes the tier's streams.
func (r *rig) tier(options, streams string) *Tier {
	tier := must(Load(loaderOf(r.t, r.dir, "hq", fmt.Sprintf("central: {url: %q, lease: 5s, checkpoint_every: 200ms, %s}\n", r.URL, options)+streams)))(r.t)
	must(tier.connect(r.t.Context(), true))(r.t).link.Close()
	return tier
}

// work runs a worker until the result is called, or the test ends.
func (r *rig) work(tier *Tier) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		tier.NewWorker().Run(ctx)
	}()
	stop = func() { cancel(); <-done }
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) waitStatus(tier *Tier, what string, ok func(Status) bool) (s Status) {
	r.t.Helper()
	testenv.Eventually(r.t, what, func() bool { s = must(tier.Status(r.t.Context()))(r.t); return ok(s) })
	return s
}

// site makes up a gateway's messages, and sends them through the real sink.
type site struct {
	t      *testing.T
	sink   *sink
	encode func([]*message.Message) []byte
	series *message.Series
	next   message.ID
}

func (r *rig) site(id string) *site {
	var report config.Report
	s := &site{t: r.t, next: message.ID{Site: id, Stream: "plant", Epoch: 1}}
	s.sink = newSink(northbound.Setup{Site: id, Options: config.Parse("sink", "url: "+r.URL, &report)}).(*sink)
	s.encode = must(s.sink.Open(r.t.Context()))(r.t).Encode
	r.t.Cleanup(func() { s.sink.Close() })
	template := must(message.NewTemplate(nil, []rdf.Triple{{Subject: rdf.Variable("observation"), Predicate: rdf.IRI(sosa + "hasSimpleResult"), Object: rdf.Variable("value")}}, nil))(r.t)
	s.series = message.NewSeries(template, message.Tag{Site: id, Base: "https://plant.example/" + id + "/", Source: "plc", Name: "oven/temp", Asset: "oven"})
	return s
}

// send gives the tag the value n at n times every after the new year, for each n in a range.
func (s *site) send(from, to int, every time.Duration) {
	var messages []*message.Message
	for n := from; n < to; n++ {
		at := newYear.Add(time.Duration(n) * every).UnixNano()
		messages = append(messages, &message.Message{ID: s.next, Source: "plc", Received: at, Readings: []message.Reading{{Series: s.series, Time: at, Value: tag.Int(int64(n))}}})
		s.next.Offset++
	}
	if o := s.sink.Send(s.t.Context(), []northbound.Record{{Body: s.encode(messages)}})[0]; o.Verdict != northbound.Accepted {
		s.t.Fatal(o)
	}
}

// results returns what the output stream has under a subject.
func (r *rig) results(filter string) (all []*jetstream.RawStreamMsg) {
	out := must(r.JS.Stream(r.t.Context(), "TAGLIFT_OUT"))(r.t)
	for next := uint64(1); ; {
		m, err := out.GetMsg(r.t.Context(), next, jetstream.WithGetMsgSubject(filter))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return all
		}
		testenv.Must(r.t, err)
		all, next = append(all, m), m.Sequence+1
	}
}

func quadsOf(t *testing.T, body []byte) []rdf.Quad {
	return must(trig.NewReader(bytes.NewReader(body), rdf.Options{}).ReadMessage())(t)
}

// objects returns those of one of SOSA's properties under a subject, joined by spaces.
func (r *rig) objects(filter, property string) string {
	var all []string
	for _, m := range r.results(filter) {
		for _, q := range quadsOf(r.t, m.Data) {
			if q.Predicate.Value() == sosa+property {
				all = append(all, q.Object.Value())
			}
		}
	}
	return strings.Join(all, " ")
}

// sums returns those of the first windows over 0, 1, 2 and so on, of size numbers each.
func sums(windows, size int) string {
	var all []string
	for w := range windows {
		all = append(all, fmt.Sprint(w*size*size+size*(size-1)/2))
	}
	return strings.Join(all, " ")
}

func (r *rig) waitValues(filter, want string) {
	r.t.Helper()
	var got string
	testenv.Eventually(r.t, "the results of "+filter, func() bool { got = r.objects(filter, "hasSimpleResult"); return len(got) >= len(want) })
	if got != want {
		r.t.Fatalf("%s:\n got %.500s\nwant %.500s", filter, got, want)
	}
}
