package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/trig"
)

const (
	base = "https://plant.example/"
	sosa = "http://www.w3.org/ns/sosa/"
)

// startMosquitto starts a broker whose queue is not what a test runs into.
func startMosquitto(t *testing.T) *testenv.Mosquitto {
	return testenv.StartMosquitto(t, "", "max_queued_messages 0")
}

// publisher is Mosquitto's client, sending each line of its input at QoS 1.
func publisher(t *testing.T, m *testenv.Mosquitto, topic string, flags ...string) *exec.Cmd {
	args := append([]string{"-h", "127.0.0.1", "-p", testenv.Port(m.Addr), "-q", "1", "-t", topic, "-l"}, flags...)
	return exec.CommandContext(t.Context(), testenv.Program(t, "mosquitto_pub"), args...)
}

func publish(t *testing.T, m *testenv.Mosquitto, topic string, payloads []string, flags ...string) {
	t.Helper()
	cmd := publisher(t, m, topic, flags...)
	cmd.Stdin = strings.NewReader(strings.Join(payloads, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("mosquitto_pub: %v\n%s", err, out)
	}
}

// counter returns payloads whose "n" counts up, with a time a second apart.
func counter(from, to int) (payloads []string) {
	for n := from; n < to; n++ {
		payloads = append(payloads, fmt.Sprintf(`{"ts": %d, "n": %d}`, 1767225600+n, n))
	}
	return payloads
}

func mqttSource(m *testenv.Mosquitto) string {
	return fmt.Sprintf("sources:\n  sensors: {type: mqtt, url: %q, topics: [\"plant/#\"], time: /ts}\n", m.URL())
}

// natsSink is a line under `sinks` for the stream RDF.
func natsSink(name, addr, more string) string {
	return fmt.Sprintf("  %s: {type: nats, url: \"nats://%s\", subject: rdf.plant, jetstream: RDF, %s}\n", name, addr, more)
}

// jetStream is a nats-server, and a consumer of its stream RDF.
type jetStream struct {
	t       *testing.T
	js      jetstream.JetStream
	records []record
}

type record struct {
	id, contentType string
	body            []byte
	statements
}

func startJetStream(t *testing.T, addr string) *jetStream {
	t.Helper()
	port, _ := strconv.Atoi(testenv.Port(addr))
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true})
	check(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(testenv.Patience) {
		t.Fatal("nats-server did not start")
	}
	conn, err := nats.Connect("nats://"+addr, nats.Timeout(testenv.Patience))
	check(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience))
	check(t, err)
	return &jetStream{t: t, js: js}
}

// fetch returns all that the stream holds.
func (j *jetStream) fetch() []record {
	j.t.Helper()
	ctx := context.Background()
	stream, err := j.js.Stream(ctx, "RDF")
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	check(j.t, err)
	for last := int(stream.CachedInfo().State.LastSeq); len(j.records) < last; {
		consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(len(j.records) + 1),
			AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: 10 * time.Second, MemoryStorage: true,
		})
		check(j.t, err)
		batch, err := consumer.Fetch(min(last-len(j.records), 5000))
		check(j.t, err)
		for m := range batch.Messages() {
			r := record{id: m.Headers().Get(jetstream.MsgIDHeader), contentType: m.Headers().Get("Content-Type"), body: m.Data()}
			r.statements = parse(j.t, r.body)
			j.records = append(j.records, r)
		}
	}
	return j.records
}

// statements returns those of every record so far.
func (j *jetStream) statements() (all statements) {
	for _, r := range j.fetch() {
		all = append(all, r.statements...)
	}
	return all
}

// wait returns the values of a tag, once there are n.
func (j *jetStream) wait(name string, n int) (values []string) {
	j.t.Helper()
	testenv.Eventually(j.t, fmt.Sprint(n, " values of ", name), func() bool {
		values = j.statements().values(name)
		return len(values) >= n
	})
	return values
}

// statements are subjects in the order of their first mention in each message.
type statements []subject

// subject has its objects by predicate, and its own IRI under "".
type subject map[string]string

func group(triples [][3]string) (all statements) {
	index := map[string]subject{}
	for _, t := range triples {
		if index[t[0]] == nil {
			index[t[0]] = subject{"": t[0]}
			all = append(all, index[t[0]])
		}
		index[t[0]][t[1]] = t[2]
	}
	return all
}

// parse reads a TriG document or log.
func parse(t *testing.T, text []byte) (all statements) {
	t.Helper()
	for reader := trig.NewReader(bytes.NewReader(text), rdf.Options{}); ; {
		quads, err := reader.ReadMessage()
		if errors.Is(err, io.EOF) {
			return all
		}
		check(t, err)
		var triples [][3]string
		for _, q := range quads {
			triples = append(triples, [3]string{q.Subject.Value(), q.Predicate.Value(), q.Object.Value()})
		}
		all = append(all, group(triples)...)
	}
}

func (s statements) where(predicate, object string) (found statements) {
	for _, subject := range s {
		if subject[predicate] == object {
			found = append(found, subject)
		}
	}
	return found
}

func (s statements) of(name string) statements {
	return s.where(sosa+"madeBySensor", base+"sensor/"+name)
}

func (s statements) gaps() statements { return s.where(rdf.RDFType, "urn:taglift:Gap") }

// values returns a tag's results, in order.
func (s statements) values(name string) (values []string) {
	for _, observation := range s.of(name) {
		if value, ok := observation[sosa+"hasSimpleResult"]; ok {
			values = append(values, value)
		}
	}
	return values
}

// countsUp checks that values are from, from+1, and so on, below to.
func countsUp(t *testing.T, values []string, from, to int) {
	t.Helper()
	for i, value := range values {
		if value != strconv.Itoa(from+i) {
			t.Fatalf("value %d is %s, want %d", i, value, from+i)
		}
	}
	if len(values) != to-from {
		t.Fatalf("got %d values, want %d", len(values), to-from)
	}
}
