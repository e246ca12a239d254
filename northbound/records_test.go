package northbound_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/rdf"
)

func isContext(r northbound.Record) bool { return strings.HasPrefix(r.ID, "urn:taglift:context:") }

func TestContext(t *testing.T) {
	onBench(t, func(b *bench) {
		fan, edited := b.Series("oven", "fan", ""), b.Series("oven", "temp", "edited")
		b.feed.Append(b.Message(b.temp, fan), b.Message(b.temp, fan), b.Message(edited, fan), b.Message(b.temp, fan))
		run := b.start("")
		if s := run.WaitDrained(); s.Contexts != 3 {
			b.Errorf("%d contexts were counted, want 3", s.Contexts)
		}
		var got []string
		for _, r := range b.broker.received() {
			got = append(got, r.ID+r.Occasion)
		}
		id := func(offset int) string { return b.feed.Messages()[offset].ID.String() }
		context := func(series ...*message.Series) string { return message.Context(series...).ID.String() }
		want := []string{context(b.temp, fan), id(0), id(1), context(edited), id(2), context(b.temp) + ":0000000000000001:3", id(3)}
		if !slices.Equal(got, want) {
			b.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}

		b.feed.Damage(4)
		b.store(2)
		if s := run.WaitDrained(); s.Contexts != 4 {
			b.Errorf("%d contexts after a loss, want 4", s.Contexts)
		}
	})
}

func TestSplitKeepsIDsAndObservations(t *testing.T) {
	onBench(t, func(b *bench) {
		var series []*message.Series
		for i := range 100 {
			series = append(series, b.Series("oven", fmt.Sprint("t", i), ""))
		}
		b.broker.maxRecord = 2000
		b.feed.Append(b.Message(series...))
		run := b.start("format: ntriples")
		run.WaitDrained()
		run.Stop()
		run.CheckBooks("plant", northbound.Books{Stored: 1, Delivered: 1})
		b.checkAll()

		m, first := b.feed.Messages()[0], b.broker.received()
		var joined []byte
		for i, r := range slices.DeleteFunc(slices.Clone(first), isContext) {
			if want := fmt.Sprint(m.ID, ":", i+1); r.ID != want {
				b.Errorf("part %s, want %s", r.ID, want)
			}
			joined = append(joined, r.Body...)
		}
		if whole, _ := message.NewRenderer(message.NTriples).AppendDocument(nil, &m); string(joined) != string(whole) {
			b.Error("the parts do not add up to the message")
		}

		northbound.Rewind(b.feed, 0)
		b.start("format: ntriples").WaitDrained()
		same := func(a, b northbound.Record) bool { return a.ID == b.ID && string(a.Body) == string(b.Body) }
		if !slices.EqualFunc(first, b.broker.received()[len(first):], same) {
			b.Error("a replay gave other parts")
		}
	})
}

func TestSplitWhenTheBrokerStatesNoLimit(t *testing.T) {
	for _, options := range []string{"", "batch: 50"} {
		onBench(t, func(b *bench) {
			b.broker.judge = refusing(northbound.BadMessage, northbound.ErrTooLarge, func(r *northbound.Record) bool { return r.Size() > 3000 })
			var series []*message.Series
			for i := range 100 {
				series = append(series, b.Series("oven", fmt.Sprint("t", i), ""))
			}
			b.feed.Append(b.Messages(5, series...)...)
			run := b.start(options)
			run.WaitDrained()
			run.CheckBooks("plant", northbound.Books{Stored: 5, Delivered: 5})
			b.checkAll()
			seen := map[string]bool{}
			for _, r := range b.broker.received() {
				if seen[r.ID] {
					b.Errorf("two records have the ID %s", r.ID)
				}
				seen[r.ID] = true
			}
		})
	}
}

func TestQuadsThatTheFormatCannotHold(t *testing.T) {
	onBench(t, func(b *bench) {
		iri := rdf.IRI("https://plant.example/x")
		plain := rdf.Quad{Subject: iri, Predicate: iri, Object: iri}
		named := plain
		named.Graph = iri
		b.feed.Append(message.Message{Quads: []rdf.Quad{named}}, message.Message{Quads: []rdf.Quad{plain}}, message.Message{})
		run := b.start("format: turtle")
		run.WaitDrained()
		run.CheckBooks("plant", northbound.Books{Stored: 3, Delivered: 2, DeadLettered: 1})
		if records := b.broker.received(); len(records) != 2 || records[0].ContentType != "text/turtle" {
			b.Errorf("%+v arrived", records)
		}
	})
}

func TestKeys(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.key = "{site}.{stream}.{source}.{asset}"
		b.feed.Append(b.Message(b.temp, b.Series("a.b c/é%", "x", ""), b.temp, b.Series("", "y", ""), b.Series("_", "z", "")))
		b.start("").WaitDrained()
		b.checkAll()
		var got []string
		for _, a := range b.arrivals() {
			got = append(got, fmt.Sprint(a.Number, " ", a.ID[len(a.ID)-3:], " ", strings.TrimPrefix(a.Key, "test.plant.plc.")))
		}
		if want := []string{"0 0:1 oven", "2 0:1 oven", "1 0:2 a%2Eb%20c/%C3%A9%25", "3 0:3 _", "4 0:4 %5F"}; !slices.Equal(got, want) {
			b.Errorf("got %q, want %q", got, want)
		}
	})
	for text, want := range map[string]string{"{asset": "braces", "a}": "braces", "{aset}": `"asset"`, "{}": "unknown variable"} {
		if _, err := northbound.ParseKey(text, "", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}

func TestBatches(t *testing.T) {
	for compression, encoding := range map[string]string{"none": "", "gzip": "gzip", "zstd": "zstd"} {
		onBench(t, func(b *bench) {
			options := "batch: {max_messages: 10, wait: 1m, compression: " + compression + "}"
			b.store(4)
			run := b.start(options)
			time.Sleep(59 * time.Second)
			run.CheckBooks("plant", northbound.Books{Stored: 4, Waiting: 4})
			b.store(6)
			time.Sleep(time.Millisecond)
			b.store(3)
			time.Sleep(59 * time.Second)
			run.CheckBooks("plant", northbound.Books{Stored: 13, Delivered: 10, Waiting: 3})
			run.WaitDrained()
			run.Stop()
			b.checkAll()

			northbound.Rewind(b.feed, 10) // This time the batch holds a context too.
			b.start(options).WaitDrained()
			records, stored := b.broker.received(), b.feed.Messages()
			if len(records) != 3 || records[0].ID == records[1].ID || records[1].ID != records[2].ID {
				b.Fatalf("%d batches, or their IDs are wrong", len(records))
			}
			if r := records[0]; r.First != stored[0].ID.String() || r.Last != stored[9].ID.String() ||
				r.ContentEncoding != encoding || r.ContentType != "application/trig; version=1.2-messages" {
				r.Body = nil
				b.Errorf("the first batch is %+v", r)
			}
		})
	}
}

func TestSettingsAreChecked(t *testing.T) {
	connector := new(standIn).connector()
	_, _, err := sinktest.New(t, connector, `format: trg
max_in_flight: 0
max_in_flight_size: 10
max_rate: 0
drain: livefirst
batch: {max_messages: -1, max_size: 1GiB, compression: lz4}`)
	for _, want := range []string{
		":1: format", ":2: max_in_flight", ":3: max_in_flight_size", ":4: max_rate", `"live_first"`,
		"batch.max_messages", "batch.max_size", "batch.compression",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %s in %v", want, err)
		}
	}
	_, settings, err := sinktest.New(t, connector, "batch: {}")
	if err != nil || settings.MaxInFlight != 256 || settings.Batch == nil || settings.Batch.MaxMessages != 100 {
		t.Errorf("the defaults are %+v, with %v", settings, err)
	}
}
