package northbound_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/rdf"
)

func (b *bench) quadsOf(r northbound.Record) []rdf.Quad {
	b.Helper()
	format, version, err := message.FormatOf(r.ContentType)
	if err != nil {
		b.Fatal(err)
	}
	quads, err := format.NewReader(bytes.NewReader(r.Body), rdf.Options{Version: version}).ReadMessage()
	if err != nil {
		b.Fatalf("%v\n%s", err, r.Body)
	}
	return quads
}

func (b *bench) manySeries(n int) (series []*message.Series) {
	for i := range n {
		series = append(series, b.Series("oven", fmt.Sprint("t", i), ""))
	}
	return series
}

func TestEachPartIsEnvelopedUnderItsOwnID(t *testing.T) {
	for _, format := range message.Formats() {
		if !format.HasGraphs() {
			continue
		}
		onBench(t, func(b *bench) {
			b.broker.maxRecord = 2500
			b.feed.Append(b.Message(b.manySeries(60)...))
			run := b.start("envelope: true\nformat: " + format.String())
			run.WaitDrained()
			run.CheckBooks("plant", northbound.Books{Stored: 1, Delivered: 1})
			inside, parts := 0, 0
			for _, r := range b.broker.received() {
				id, timed := rdf.IRI(r.ID), false
				for _, q := range b.quadsOf(r) {
					timed = timed || q.Predicate.Value() == message.TimestampPath
					if q.Graph != id && (!q.Graph.IsZero() || q.Subject != id) {
						b.Fatalf("%s: %v is outside the envelope of %s", format, q, r.ID)
					} else if q.Graph == id && !isContext(r) {
						inside++
					}
				}
				if timed == isContext(r) {
					b.Errorf("%s: %s has a time: %v", format, r.ID, timed)
				} else if timed {
					parts++
				}
			}
			if want := len(b.feed.Messages()[0].Expand()); inside != want || parts < 2 {
				b.Errorf("%s: %d quads in %d parts, want %d in several", format, inside, parts, want)
			}
		})
	}
}

func TestSkolemIRIsAreStableAndBelongToOneMessage(t *testing.T) {
	onBench(t, func(b *bench) {
		m := message.Message{Quads: []rdf.Quad{{Subject: rdf.Blank("a"), Predicate: rdf.IRI("urn:p"), Object: rdf.Blank("a")}}}
		b.feed.Append(m, m)
		run := b.start("skolemize: true")
		run.WaitDrained()
		if err := run.Resend(b.Context(), &b.feed.Messages()[0]); err != nil {
			b.Fatal(err)
		}
		got := b.broker.received()
		first, second, again := b.quadsOf(got[0])[0], b.quadsOf(got[1])[0], b.quadsOf(got[2])[0]
		if first.Subject.Kind() != rdf.KindIRI || first.Object != first.Subject || first != again || first == second {
			b.Errorf("got %v, then %v, and the first again as %v", first, second, again)
		}
	})
}

func TestEnvelopeNeedsNamedGraphs(t *testing.T) {
	_, _, err := sinktest.New(t, new(standIn).connector(), "envelope: true\nformat: turtle")
	if err == nil || !strings.Contains(err.Error(), "which turtle cannot hold") {
		t.Errorf("got %v", err)
	}
}

type profiled struct {
	*sinktest.Feed
	url string
}

func (p profiled) ProfileURL() string { return p.url }

func TestRecordsPointToTheirProfileAndStillFit(t *testing.T) {
	onBench(t, func(b *bench) {
		feed := profiled{b.feed, "https://gateway.example/" + strings.Repeat("p", 900)}
		b.broker.maxRecord = 2500
		b.feed.Append(b.Message(b.manySeries(60)...))
		ctx, stop := context.WithCancel(b.Context())
		go northbound.NewForwarder(b.broker, northbound.Settings{}, []northbound.Feed{feed}, slog.New(slog.DiscardHandler)).Run(ctx)
		synctest.Wait()
		b.checkAll()
		for _, window := range b.broker.windows {
			for _, r := range window {
				if r.Profile != feed.url || r.Size() > b.broker.maxRecord {
					b.Errorf("%s has %d bytes and the profile %.40q", r.ID, r.Size(), r.Profile)
				}
			}
		}
		stop()
	})
}
