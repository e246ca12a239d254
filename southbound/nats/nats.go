// Package nats reads from NATS: a JetStream stream, or subjects as they pass.
package nats

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// Connector returns the source type "nats".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "nats", New: newSource, Listens: true, Datasource: "subject"}
}

// The embedded structs need different names.
type (
	brokerOptions  = brokernats.Options
	consumeOptions = consume.Options
)

type options struct {
	brokerOptions
	consumeOptions
	consume.GroupOptions
	Subject   string         `yaml:"subject"`
	JetStream *streamOptions `yaml:"jetstream"`
}

type streamOptions struct {
	Name   string `yaml:"name"`
	Domain string `yaml:"domain"`
}

// UnmarshalText reads the short form, which is the name alone.
func (s *streamOptions) UnmarshalText(text []byte) error {
	s.Name = string(text)
	return nil
}

// message's receipt is the subject that takes its acknowledgement, or "".
type message = consume.Message[string]

type source struct {
	consume.Source[string]
	dialer  *brokernats.Dialer
	subject string
	stream  streamOptions // with no name, it is looked up by the subject

	// The position of a live source: the next sequence number in the stream
	// that was created at a time.
	next    uint64
	created time.Time
}

func newSource(setup southbound.Setup) southbound.Source {
	var o options
	report := setup.Options
	report.Decode(&o)
	s := &source{dialer: o.Dialer(report, "taglift "+setup.Site+" "+setup.Name), subject: o.Subject}
	s.Plan, s.Open = o.Plan(setup, &o.GroupOptions, consume.Offsets{Pattern: `[1-9]\d{0,17}`, Example: "1"}), s.open
	if s.Mode != consume.Live {
		s.Window = window
	}
	if o.JetStream != nil {
		s.stream = *o.JetStream
		brokernats.CheckStream(s.stream.Name, s.stream.Domain, report)
	}
	if o.Subject == "" && o.JetStream == nil {
		report.Errorf("subject", "is required without jetstream, such as rdf.>")
	} else if err := brokernats.CheckSubject(o.Subject, true); err != nil && o.Subject != "" {
		report.Errorf("subject", "%v", err)
	}
	return s
}

func (s *source) open(ctx context.Context, _ *southbound.Output) (l consume.Link[string], resumed bool, err error) {
	conn, err := s.dialer.Connect(ctx)
	if err != nil {
		return nil, false, err
	}
	if s.Mode == consume.Live && s.Start.Latest && s.stream.Name == "" {
		l, err = subscribe(ctx, conn, s.subject)
	} else {
		l, resumed, err = s.attach(ctx, conn)
	}
	if err != nil {
		conn.Close()
	}
	return l, resumed, err
}

func newMessage(subject string, header nats.Header, data []byte) *message {
	m := &message{}
	m.Body.Address, m.Body.Data, m.Body.ID = subject, data, header.Get(nats.MsgIdHdr)
	for name, values := range header {
		for _, value := range values {
			m.SetHeader(name, value)
		}
	}
	return m
}
