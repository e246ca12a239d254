package nats_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
	sink "github.com/taglift/taglift/northbound/nats"
)

const maxPayload = 64 << 10

func suiteServer(t *testing.T) (*server, *client) {
	s := startServer(t, func(o *natsserver.Options) { o.Username, o.Password, o.MaxPayload = "plant", "secret", maxPayload })
	return s, s.client(t, nats.UserInfo("plant", "secret"))
}

func destination(options string, received func() []northbound.Record) sinktest.Destination {
	with := func(password string) func(string) string {
		return func(addr string) string {
			return fmt.Sprintf("url: nats://%s\nusername: plant\npassword: %s\n%s", addr, password, options)
		}
	}
	return sinktest.Destination{Options: with("secret"), WrongLogin: with(sinktest.WrongSecret), Received: received}
}

func TestSuiteWithJetStream(t *testing.T) {
	for name, options := range map[string]string{
		"plain":            "subject: %[1]s.rdf\njetstream: %[1]s",
		"batches and keys": "subject: '%[1]s.{asset}'\njetstream: %[1]s\nbatch: {max_messages: 20, compression: zstd}",
	} {
		t.Run(name, func(t *testing.T) {
			s, c := suiteServer(t)
			sinktest.Suite(t, sink.Connector(), sinktest.Peer{
				Addr: s.addr, MaxMessage: maxPayload, Once: true, Restart: s.restart,
				Destination: func(*testing.T) sinktest.Destination {
					name := fmt.Sprint("S", s.streams.Add(1))
					c.create(jetstream.StreamConfig{Name: name, Subjects: []string{name + ".*"}})
					return destination(fmt.Sprintf(options, name), func() []northbound.Record { return c.read(name) })
				},
			})
		})
	}
}

func TestSuiteWithCoreNATS(t *testing.T) {
	s, c := suiteServer(t)
	sinktest.Suite(t, sink.Connector(), sinktest.Peer{
		Addr: s.addr, MaxMessage: maxPayload,
		Restart: func(t *testing.T) {
			reconnects := c.Conn().Stats().Reconnects
			must(0, c.Conn().Flush())(t)
			s.restart(t)
			testenv.Eventually(t, "the subscriber to return", func() bool {
				return c.Conn().Stats().Reconnects > reconnects && c.Conn().Flush() == nil
			})
		},
		Destination: func(t *testing.T) sinktest.Destination {
			subject := fmt.Sprint("core", s.streams.Add(1))
			var mu sync.Mutex
			var records []northbound.Record
			must(c.Conn().Subscribe(subject, func(m *nats.Msg) {
				mu.Lock()
				defer mu.Unlock()
				records = append(records, record(m.Subject, m.Header, m.Data))
			}))(t)
			must(0, c.Conn().Flush())(t)
			return destination("subject: "+subject, func() []northbound.Record {
				mu.Lock()
				defer mu.Unlock()
				return slices.Clone(records)
			})
		},
	})
}
