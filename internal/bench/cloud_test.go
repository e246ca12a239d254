//go:build linux

package bench

import (
	"bytes"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/testenv"
)

// cloud is JetStream, and a tally of the values in its stream. A value's whole
// part is its number, so the tally knows which are missing.
type cloud struct {
	b      *testing.B
	addr   string
	stream jetstream.Stream

	mu      sync.Mutex
	stored  []int64 // when each value was first stored, in Unix nanoseconds, or 0
	whole   int     // all values before this have come
	total   int
	bytes   int // of the messages with values, headers included
	repeats int
}

func newCloud(b *testing.B) *cloud { return &cloud{b: b, addr: testenv.FreeAddr(b)} }

func startCloud(b *testing.B) *cloud {
	c := newCloud(b)
	c.start()
	c.count()
	return c
}

func (c *cloud) start() {
	port, _ := strconv.Atoi(testenv.Port(c.addr))
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: c.b.TempDir(), NoSigs: true, NoLog: true})
	testenv.Must(c.b, err)
	s.Start()
	c.b.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	s.ReadyForConnections(testenv.Patience)
	conn, err := nats.Connect(c.addr)
	testenv.Must(c.b, err)
	c.b.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testenv.Must(c.b, err)
	c.stream, err = js.CreateOrUpdateStream(c.b.Context(), jetstream.StreamConfig{Name: "RDF", Subjects: []string{"rdf.>"}, Storage: jetstream.MemoryStorage, MaxBytes: 2 << 30})
	testenv.Must(c.b, err)
}

// sink is a gateway's sink into the stream, with more settings.
func (c *cloud) sink(name, more string) string {
	return "  " + name + ": {type: nats, url: 'nats://" + c.addr + "', subject: rdf." + name + ", jetstream: {name: RDF, subjects: ['rdf.>'], storage: memory}, " + more + "}\n"
}

// count starts the tally.
func (c *cloud) count() {
	consumer, err := c.stream.OrderedConsumer(c.b.Context(), jetstream.OrderedConsumerConfig{})
	testenv.Must(c.b, err)
	unpacker, err := zstd.NewReader(nil)
	testenv.Must(c.b, err)
	reading, err := consumer.Consume(func(m jetstream.Msg) {
		data, size := m.Data(), (&nats.Msg{Subject: m.Subject(), Header: m.Headers(), Data: m.Data()}).Size()
		if m.Headers().Get("Content-Encoding") == "zstd" {
			data, _ = unpacker.DecodeAll(data, nil) // Its values would be missed.
		}
		if meta, err := m.Metadata(); err == nil {
			c.take(data, size, meta.Timestamp)
		}
	}, jetstream.PullMaxBytes(8<<20))
	testenv.Must(c.b, err)
	c.b.Cleanup(reading.Stop)
}

func (c *cloud) take(data []byte, size int, at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.total
	for value := range values(data) {
		n := int(value)
		if c.total++; value < 0 {
			continue
		}
		if n >= len(c.stored) {
			c.stored = append(c.stored, make([]int64, n+1-len(c.stored))...)
		}
		if c.stored[n] != 0 {
			c.repeats++
			continue
		}
		c.stored[n] = at.UnixNano()
	}
	for c.whole < len(c.stored) && c.stored[c.whole] != 0 {
		c.whole++
	}
	if c.total > before {
		c.bytes += size
	}
}

// values finds the results in TriG, the fields that start with "v" in Influx's
// lines, and such members in JSON.
func values(data []byte) func(yield func(float64) bool) {
	marker, opening := []byte("hasSimpleResult"), byte('"')
	if bytes.HasPrefix(data, []byte("{")) {
		marker, opening = []byte(`"v`), ':'
	} else if bytes.HasPrefix(data, []byte("plant")) {
		marker, opening = []byte("v"), '='
	}
	return func(yield func(float64) bool) {
		for rest := data; ; {
			at := bytes.Index(rest, marker)
			if at < 0 {
				return
			}
			startsKey := opening != '=' || at > 0 && (rest[at-1] == ' ' || rest[at-1] == ',')
			if rest = rest[at+len(marker):]; !startsKey {
				continue
			}
			rest = rest[bytes.IndexByte(rest, opening)+1:]
			end := bytes.IndexAny(rest, "\", iu}\n")
			if value, err := strconv.ParseFloat(string(rest[:max(end, 0)]), 64); err == nil && !yield(value) {
				return
			}
		}
	}
}

// await returns once one of the tally's counts has reached n, and fails if that stops rising.
func (c *cloud) await(count *int, n int) {
	c.b.Helper()
	for last, since := -1, time.Now(); ; time.Sleep(5 * time.Millisecond) {
		switch now := c.read(count); {
		case now >= n:
			return
		case now > last:
			last, since = now, time.Now()
		case time.Since(since) > testenv.Patience:
			c.b.Fatalf("only %d of %d values arrived", now, n)
		}
	}
}

// awaitAll waits for every value below n.
func (c *cloud) awaitAll(n int) {
	c.b.Helper()
	c.await(&c.whole, n)
}

func (c *cloud) read(count *int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return *count
}
