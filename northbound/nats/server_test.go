package nats_test

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
)

// server is a real nats-server, embedded, on a loopback port that it keeps.
type server struct {
	*natsserver.Server
	options *natsserver.Options
	addr    string
	streams atomic.Int32
}

// startServer starts a server with JetStream, after change has had its say.
func startServer(t testing.TB, change func(*natsserver.Options)) *server {
	t.Helper()
	s := &server{options: &natsserver.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true}}
	if change != nil {
		change(s.options)
	}
	s.start(t)
	s.addr, s.options.Port = s.Addr().String(), s.Addr().(*net.TCPAddr).Port
	t.Cleanup(s.stop)
	return s
}

func (s *server) start(t testing.TB) {
	t.Helper()
	s.Server = must(natsserver.NewServer(s.options.Clone()))(t)
	s.Start()
	if !s.ReadyForConnections(testenv.Patience) {
		t.Fatal("nats-server did not start")
	}
}

func (s *server) stop() {
	s.Shutdown()
	s.WaitForShutdown()
}

func (s *server) restart(t *testing.T) {
	s.stop()
	s.start(t)
}

// client is a consumer's view of a server.
type client struct {
	jetstream.JetStream
	t testing.TB
}

func (s *server) client(t testing.TB, options ...nats.Option) *client {
	t.Helper()
	options = append(options, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	conn := must(nats.Connect(s.addr, options...))(t)
	t.Cleanup(conn.Close)
	return &client{must(jetstream.New(conn, jetstream.WithDefaultTimeout(testenv.Patience)))(t), t}
}

// create makes a stream whose duplicate window is as short as can be, so that
// it cannot hide a repeat.
func (c *client) create(config jetstream.StreamConfig) {
	c.t.Helper()
	config.Duplicates = shortWindow
	must(c.CreateOrUpdateStream(context.Background(), config))(c.t)
}

const shortWindow = 100 * time.Millisecond

// outlastWindow waits until a stream has forgotten the IDs that it has seen. It
// publishes to a subject that read leaves out.
func (c *client) outlastWindow(subject string) {
	c.t.Helper()
	id := jetstream.WithMsgID(fmt.Sprint("probe ", time.Now().UnixNano()))
	publish := func() bool { return !must(c.Publish(context.Background(), subject, nil, id))(c.t).Duplicate }
	publish()
	testenv.Eventually(c.t, "the duplicate window to pass", publish)
}

// read returns what a stream holds.
func (c *client) read(name string) (records []northbound.Record) {
	c.t.Helper()
	ctx := context.Background()
	consumer := must(c.CreateConsumer(ctx, name, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Minute}))(c.t)
	for left := int(consumer.CachedInfo().NumPending); left > 0; {
		for m := range must(consumer.Fetch(min(left, 1000)))(c.t).Messages() {
			if left--; len(m.Data()) > 0 {
				records = append(records, record(m.Subject(), m.Headers(), m.Data()))
			}
		}
	}
	return records
}

func record(subject string, h nats.Header, body []byte) northbound.Record {
	return northbound.Record{
		ID: h.Get("Nats-Msg-Id"), Key: subject, ContentType: h.Get("Content-Type"), ContentEncoding: h.Get("Content-Encoding"),
		First: h.Get("Taglift-First-Id"), Last: h.Get("Taglift-Last-Id"), Body: body,
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
