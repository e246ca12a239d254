package sinktest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/trig"
	"github.com/taglift/taglift/tag"
)

const (
	vocabulary = "https://plant.example/vocabulary/"
	madeBy     = vocabulary + "madeBy"
	hasValue   = vocabulary + "value"
	hasLabel   = vocabulary + "label"
)

// Plant makes messages whose readings are numbered 0, 1, 2 and so on, so that
// their order can be checked however they were split or batched.
type Plant struct {
	template *message.Template
	count    int64
}

// NewPlant returns a plant that has made no reading yet.
func NewPlant(t testing.TB) *Plant {
	t.Helper()
	triple := func(subject, predicate, object string) rdf.Triple {
		return rdf.Triple{Subject: rdf.Variable(subject), Predicate: rdf.IRI(predicate), Object: rdf.Variable(object)}
	}
	template, err := message.NewTemplate([]rdf.Prefix{{Name: "v", IRI: vocabulary}}, []rdf.Triple{
		triple("observation", madeBy, "sensor"), triple("observation", hasValue, "value"), triple("sensor", hasLabel, "label"),
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &Plant{template: template}
}

// Series returns a tag of an asset. Another label makes an edit of the same tag.
func (p *Plant) Series(asset, name, label string) *message.Series {
	return message.NewSeries(p.template, message.Tag{
		Base: "https://plant.example/", Source: "plc", Asset: asset, Name: asset + "/" + name, Label: cmp.Or(label, name),
	})
}

// Message returns a message with the next reading of each series.
func (p *Plant) Message(series ...*message.Series) message.Message {
	m := message.Message{Source: "plc"}
	for _, s := range series {
		m.Readings = append(m.Readings, message.Reading{Series: s, Value: tag.Int(p.count), Time: p.count, Flags: message.OnReceipt})
		p.count++
	}
	return m
}

// Messages returns n such messages.
func (p *Plant) Messages(n int, series ...*message.Series) []message.Message {
	messages := make([]message.Message, n)
	for i := range messages {
		messages[i] = p.Message(series...)
	}
	return messages
}

// Bulky is like Message, with each number padded to a text of size bytes. No
// compression takes it below three quarters of that.
func (p *Plant) Bulky(size int, series ...*message.Series) message.Message {
	m := p.Message(series...)
	for i, r := range m.Readings {
		noise := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(r.Time)}).Read(noise)
		m.Readings[i].Value = tag.String((r.Value.String() + " " + base64.StdEncoding.EncodeToString(noise))[:size])
	}
	return m
}

// Numbers returns the numbers of the readings in messages that a Plant made.
func Numbers(messages ...message.Message) (numbers []int64) {
	for _, m := range messages {
		for _, r := range m.Readings {
			numbers = append(numbers, r.Time)
		}
	}
	return numbers
}

// Arrival is a reading as a consumer sees it.
type Arrival struct {
	Number int64
	// ID is that of its RDF Message, and Key that of its record.
	ID, Key string
	// Label is from the last context for its tag under the same key, or "".
	Label string
}

// Decode parses records as a consumer would. It uses their Key, Body and
// ContentEncoding, and the ID of those that are not a log.
func Decode(t testing.TB, records []northbound.Record) (arrivals []Arrival) {
	t.Helper()
	labels := map[[2]string]string{}
	for _, record := range records {
		text, err := decompress(record)
		if err != nil {
			t.Fatalf("record %s: %v", record.ID, err)
		}
		ids := []string{record.ID}
		if bytes.HasPrefix(text, []byte("VERSION")) {
			ids = nil
			for line := range bytes.Lines(text) {
				if id, ok := bytes.CutPrefix(line, []byte("# ")); ok {
					ids = append(ids, string(bytes.TrimSpace(id)))
				}
			}
		}
		reader := trig.NewReader(bytes.NewReader(text), rdf.Options{MaxTokenBytes: len(text) + 1})
		for _, id := range ids {
			quads, err := reader.ReadMessage()
			if err != nil {
				t.Fatalf("message %s: %v", id, err)
			}
			var sensor string
			for _, q := range quads {
				switch q.Predicate.Value() {
				case hasLabel:
					labels[[2]string{record.Key, q.Subject.Value()}] = q.Object.Value()
				case madeBy:
					sensor = q.Object.Value()
				case hasValue:
					digits, _, _ := strings.Cut(q.Object.Value(), " ")
					number, err := strconv.ParseInt(digits, 10, 64)
					if err != nil {
						t.Fatalf("message %s: %v", id, err)
					}
					arrivals = append(arrivals, Arrival{number, id, record.Key, labels[[2]string{record.Key, sensor}]})
				}
			}
		}
		if _, err := reader.ReadMessage(); !errors.Is(err, io.EOF) {
			t.Fatalf("record %s goes on after its last ID: %v", record.ID, err)
		}
	}
	return arrivals
}

func decompress(record northbound.Record) ([]byte, error) {
	switch body := bytes.NewReader(record.Body); record.ContentEncoding {
	case "":
		return record.Body, nil
	case "gzip":
		r, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	case "zstd":
		r, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return io.ReadAll(r)
	}
	return nil, fmt.Errorf("unknown encoding %q", record.ContentEncoding)
}

// Check fails the test unless exactly the wanted readings arrived, each after
// its context, and their first copies in order within each key. A further copy
// must have the same ID, and with once there may be none.
func Check(t testing.TB, arrivals []Arrival, want []int64, once bool) {
	t.Helper()
	ids, last := map[int64]string{}, map[string]int64{}
	for _, a := range arrivals {
		id, again := ids[a.Number]
		previous, follows := last[a.Key]
		switch {
		case a.Label == "":
			t.Fatalf("reading %d in %s came before its context", a.Number, a.ID)
		case again && once:
			t.Fatalf("reading %d came twice, in %s and %s", a.Number, id, a.ID)
		case again && id != a.ID:
			t.Fatalf("reading %d came in %s, and again in %s", a.Number, id, a.ID)
		case again:
			continue
		case follows && previous > a.Number:
			t.Fatalf("reading %d in %s came after reading %d", a.Number, a.ID, previous)
		}
		ids[a.Number], last[a.Key] = a.ID, a.Number
	}
	for _, number := range want {
		if _, ok := ids[number]; !ok {
			t.Fatalf("reading %d is missing; %d of %d arrived", number, len(ids), len(want))
		}
	}
	if len(ids) != len(want) {
		t.Fatalf("%d readings arrived, want %d", len(ids), len(want))
	}
}
