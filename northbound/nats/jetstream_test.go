package nats_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	sink "github.com/taglift/taglift/northbound/nats"
)

// site is one gateway's plant and store.
type site struct {
	*sinktest.Feed
	t      testing.TB
	id     string
	plant  *sinktest.Plant
	series []*message.Series
}

func newSite(t testing.TB, id string) *site {
	plant := sinktest.NewPlant(t)
	return &site{sinktest.NewFeed(id, "plant"), t, id, plant, []*message.Series{plant.Series("oven", id, ""), plant.Series("press", id, "")}}
}

func (s *site) store(n int) { s.Append(s.plant.Messages(n, s.series...)...) }

func (s *site) start(addr, options string) *sinktest.Run {
	return sinktest.Start(s.t, sink.Connector(), "url: nats://"+addr+"\n"+options, s.Feed)
}

func (s *site) drain(addr, options string) northbound.Status {
	run := s.start(addr, options)
	defer run.Stop()
	return run.WaitDrained()
}

// check fails unless the records hold the site's readings once and in order.
func (s *site) check(records []northbound.Record) {
	s.t.Helper()
	arrivals := slices.DeleteFunc(sinktest.Decode(s.t, records), func(a sinktest.Arrival) bool {
		return !strings.HasPrefix(a.ID, "urn:taglift:msg:"+s.id+":")
	})
	sinktest.Check(s.t, arrivals, sinktest.Numbers(s.Messages()...), true)
}

var rdfStream = jetstream.StreamConfig{Name: "RDF", Subjects: []string{"rdf.>"}}

const toRDF = "subject: rdf.plant\njetstream: RDF\n"

func TestCreatesTheStreamAndSetsHeaders(t *testing.T) {
	t.Parallel()
	s, a := startServer(t, nil), newSite(t, "a")
	c := s.client(t)
	a.Append(a.plant.Message(a.plant.Series("line 1/oven.*>", "temp", "")))
	run := a.start(s.addr, "subject: 'rdf.{site}.{asset}'\njetstream: {name: RDF, storage: memory, max_age: 7d, max_size: 1MiB, discard: new}")
	run.WaitDrained()
	config := must(c.Stream(context.Background(), "RDF"))(t).CachedInfo().Config
	if !slices.Equal(config.Subjects, []string{"rdf.*.*"}) || config.Storage != jetstream.MemoryStorage ||
		config.MaxAge != 7*24*time.Hour || config.MaxBytes != 1<<20 || config.Discard != jetstream.DiscardNew {
		t.Errorf("the stream is %+v", config)
	}
	records := c.read("RDF")
	if r := records[1]; r.ID != a.Messages()[0].ID.String() || r.ContentType != "application/trig" || r.Key != "rdf.a.line%201/oven%2E%2A%3E" {
		t.Errorf("the message is %s on %s, as %s", r.ID, r.Key, r.ContentType)
	}

	must(0, c.DeleteStream(context.Background(), "RDF"))(t)
	a.Append(a.plant.Message(a.Messages()[0].Readings[0].Series))
	run.WaitDrained()
	sinktest.Check(t, sinktest.Decode(t, c.read("RDF")), []int64{1}, true) // with its context again
}

// TestOnceAndInOrderAfterCrashes has two sites share a stream. Each crash leaves
// a stale cursor, or none, and lasts longer than the duplicate window.
func TestOnceAndInOrderAfterCrashes(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"one subject":      toRDF,
		"keys":             "subject: 'rdf.{site}.{stream}.{asset}'\njetstream: RDF",
		"batches":          toRDF + "batch: {max_messages: 7, compression: gzip}",
		"batches and keys": "subject: 'rdf.{asset}'\njetstream: RDF\nbatch: 7",
	} {
		t.Run(name, func(t *testing.T) {
			s, a, b := startServer(t, nil), newSite(t, "a"), newSite(t, "b")
			c, proxy := s.client(t), testenv.StartProxy(t, s.addr)
			c.create(rdfStream)
			other := b.start(s.addr, options)
			for round := range 4 {
				a.store(400)
				b.store(400)
				run := a.start(proxy.Addr, options)
				if run.WaitDrained(); round%2 == 1 {
					a.Sync()
				}
				a.store(33)
				run.WaitDrained()
				proxy.CutAfter(int64(5000 * (round + 1)))
				a.store(300)
				b.store(300)
				run.Wait("the cut", func(s northbound.Status) bool { return !s.Up || s.Streams["plant"].Waiting == 0 })
				run.Stop()
				a.Crash()
				c.outlastWindow("rdf.probe")
			}
			end, _ := a.End()
			if books := a.drain(s.addr, options).Streams["plant"]; books.Delivered != end {
				t.Errorf("the books are %+v", books)
			}
			other.WaitDrained()
			records := c.read("RDF")
			a.check(records)
			b.check(records)
		})
	}
}

func TestOnceAfterLongOutagesThatLoseTheAnswers(t *testing.T) {
	t.Parallel()
	s, a := startServer(t, nil), newSite(t, "a")
	c, proxy := s.client(t), testenv.StartProxy(t, s.addr)
	c.create(rdfStream)
	run := a.start(proxy.Addr, "subject: 'rdf.{asset}'\njetstream: RDF")
	for range 4 {
		a.store(300)
		run.WaitDrained()
		proxy.CutAfter(20_000)
		a.store(300)
		run.Wait("the cut", func(s northbound.Status) bool { return !s.Up || s.Streams["plant"].Waiting == 0 })
		proxy.Down()
		c.outlastWindow("rdf.probe")
		proxy.Restore()
	}
	run.WaitDrained()
	a.check(c.read("RDF"))
}

func TestLastMessageHeldProvesNothing(t *testing.T) {
	t.Parallel()
	s, a := startServer(t, nil), newSite(t, "a")
	c := s.client(t)
	c.create(rdfStream)
	a.store(10)
	a.drain(s.addr, toRDF)
	// The stream is left as if it had refused message 3, and taken the rest.
	must(0, must(c.Stream(context.Background(), "RDF"))(t).DeleteMsg(context.Background(), 5))(t)
	a.Crash()
	c.outlastWindow("rdf.probe")
	a.drain(s.addr, toRDF)
	var got []int64
	for _, arrival := range sinktest.Decode(t, c.read("RDF")) {
		if arrival.Number%2 == 0 {
			got = append(got, arrival.Number/2)
		}
	}
	if !slices.Equal(got, []int64{0, 1, 2, 4, 5, 6, 7, 8, 9, 3}) {
		t.Errorf("the stream holds the messages %v", got)
	}
}

func TestFullStreamKeepsTheOrder(t *testing.T) {
	t.Parallel()
	s, a := startServer(t, nil), newSite(t, "a")
	c, config := s.client(t), rdfStream
	config.Discard, config.MaxBytes = jetstream.DiscardNew, 8<<10
	c.create(config)
	a.store(2)
	a.Append(a.plant.Bulky(4000, a.series...)) // It has no room, where those after it would.
	a.store(2)
	run := a.start(s.addr, toRDF)
	status := run.Wait("a refusal", func(s northbound.Status) bool { return s.Error != "" })
	if !status.Up || !strings.Contains(status.Error, "maximum bytes") || status.Streams["plant"].Delivered != 2 {
		t.Errorf("the status is %+v", status)
	}
	c.create(rdfStream)
	run.WaitDrained()
	a.check(c.read("RDF"))
}

func TestStreamLimitSplitsAndDeadLetters(t *testing.T) {
	t.Parallel()
	s, a := startServer(t, nil), newSite(t, "a")
	c, config := s.client(t), rdfStream
	config.MaxMsgSize = 2048
	c.create(config)
	for size := 1100; size < 1600; size += 20 {
		a.Append(a.plant.Bulky(size/2, a.series...), a.plant.Bulky(size, a.series...))
	}
	a.Append(a.plant.Bulky(3000, a.series[0]))
	run := a.start(s.addr, toRDF)
	run.WaitDrained()
	run.CheckBooks("plant", northbound.Books{Stored: 51, Delivered: 50, DeadLettered: 1})
	c.create(rdfStream)
	must(0, run.Resend(context.Background(), &a.Letters()[0].Message))(t)
	a.check(c.read("RDF"))
}

func TestUndoneEditPassesTheDuplicateWindow(t *testing.T) {
	t.Parallel()
	s, a := startServer(t, nil), newSite(t, "a")
	labels := []string{"before", "after", "before", "after"}
	for _, label := range labels {
		a.Append(a.plant.Message(a.plant.Series("oven", "temp", label)))
	}
	a.drain(s.addr, toRDF)
	var got []string
	for _, arrival := range sinktest.Decode(t, s.client(t).read("RDF")) {
		got = append(got, arrival.Label)
	}
	if !slices.Equal(got, labels) {
		t.Errorf("the readings came under the labels %v", got)
	}
}

func TestPauses(t *testing.T) {
	t.Parallel()
	t.Run("another subject", func(t *testing.T) {
		s, a := startServer(t, nil), newSite(t, "a")
		c := s.client(t)
		c.create(jetstream.StreamConfig{Name: "RDF", Subjects: []string{"other"}})
		run := a.start(s.addr, toRDF) // It has nothing to send yet.
		if status := run.WaitPaused(); !strings.Contains(status.Error, "does not take the subject rdf.plant") {
			t.Error(status.Error)
		}
		a.store(5)
		c.create(rdfStream)
		run.WaitDrained()
		a.check(c.read("RDF"))
	})
	t.Run("another source's subject", func(t *testing.T) {
		s, a := startServer(t, nil), newSite(t, "a")
		s.client(t).create(jetstream.StreamConfig{Name: "RDF", Subjects: []string{"rdf.other"}})
		a.store(5)
		if status := a.start(s.addr, "subject: 'rdf.{source}'\njetstream: RDF").WaitPaused(); !strings.Contains(status.Error, "does not take the subject rdf.") {
			t.Error(status.Error)
		}
	})
	t.Run("no JetStream", func(t *testing.T) {
		s := startServer(t, func(o *natsserver.Options) { o.JetStream = false })
		if status := newSite(t, "a").start(s.addr, toRDF).WaitPaused(); !strings.Contains(status.Error, "enable JetStream") {
			t.Error(status.Error)
		}
	})
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	denied := func(subjects ...string) *natsserver.SubjectPermission {
		return &natsserver.SubjectPermission{Deny: subjects}
	}
	s := startServer(t, func(o *natsserver.Options) {
		for name, permissions := range map[string]*natsserver.Permissions{
			"admin":        nil,
			"mute":         {Publish: denied("rdf.>")},
			"deaf":         {Subscribe: denied("_INBOX.>")},
			"no-api":       {Publish: denied("$JS.API.>")},
			"no-consumers": {Publish: denied("$JS.API.CONSUMER.>")},
		} {
			o.Users = append(o.Users, &natsserver.User{Username: name, Password: "secret", Permissions: permissions})
		}
	})
	c := s.client(t, nats.UserInfo("admin", "secret"))
	c.create(rdfStream)
	for i, test := range []struct {
		user, options string
		pauses        bool
	}{
		{"mute", toRDF, true},
		{"mute", "subject: rdf.plant", true},
		{"deaf", toRDF, true},
		{"deaf", toRDF + "inbox_prefix: replies", false},
		{"no-api", toRDF, false},
		{"no-consumers", toRDF, false},
	} {
		a := newSite(t, fmt.Sprint("site", i))
		a.store(5)
		run := a.start(test.user+":secret@"+s.addr, test.options)
		if !test.pauses {
			run.WaitDrained()
			a.check(c.read("RDF"))
		} else if status := run.WaitPaused(); !strings.Contains(status.Error, "Permissions Violation") || status.Streams["plant"].Waiting != 5 {
			t.Errorf("as %s the status is %+v", test.user, status)
		}
		run.Stop()
	}
}

func TestIdleSinkNoticesASilentLink(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, startServer(t, nil).addr)
	run := newSite(t, "a").start(proxy.Addr, toRDF)
	run.WaitDrained()
	proxy.Swallow()
	if status := run.WaitDown(); status.Paused {
		t.Errorf("the status is %+v", status)
	}
}

// BenchmarkDrain sends a backlog to a file stream of a server in the same process.
func BenchmarkDrain(b *testing.B) {
	const messages = 20_000
	s := startServer(b, nil)
	for b.Loop() {
		b.StopTimer()
		a := newSite(b, fmt.Sprint("site", s.streams.Add(1)))
		a.store(messages)
		b.StartTimer()
		a.drain(s.addr, "subject: 'rdf.{site}'\njetstream: RDF")
	}
	b.ReportMetric(float64(b.N*messages)/b.Elapsed().Seconds(), "messages/s")
}
