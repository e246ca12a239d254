package amqp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/taglift/taglift/broker"
)

// Socket is a connection to a broker, with TLS if the endpoint has it. It keeps
// the error that ended it, which both clients reduce to text.
type Socket struct {
	net.Conn
	tcp     net.Conn
	life    context.Context
	end     context.CancelCauseFunc
	writing atomic.Bool
}

// Dial connects. ctx only bounds that.
func (e *Endpoint) Dial(ctx context.Context) (*Socket, error) {
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", e.HostPort)
	if err != nil {
		return nil, err
	}
	s := &Socket{Conn: tcp, tcp: tcp}
	if e.tls != nil {
		secure := tls.Client(tcp, e.tls)
		if err := secure.HandshakeContext(ctx); err != nil {
			tcp.Close()
			return nil, err
		}
		s.Conn = secure
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s, nil
}

func (s *Socket) Read(p []byte) (int, error) {
	return s.check(s.Conn.Read(p))
}

func (s *Socket) Write(p []byte) (int, error) {
	s.writing.Store(true)
	defer s.writing.Store(false)
	return s.check(s.Conn.Write(p))
}

// check ends the socket at an error, which frees a writer that is stuck, and
// returns the first cause in place of its consequences.
func (s *Socket) check(n int, err error) (int, error) {
	if err == nil {
		return n, nil
	}
	s.Cut(err)
	return n, context.Cause(s.life)
}

// Writing reports whether a Write is under way.
func (s *Socket) Writing() bool { return s.writing.Load() }

// Close never waits, as closing TLS would on a dead link.
func (s *Socket) Close() error {
	s.Cut(net.ErrClosed)
	return nil
}

// Failure returns what ended the socket, or nil if it is open or was only closed.
func (s *Socket) Failure() error {
	if err := context.Cause(s.life); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Done is closed when the socket has ended.
func (s *Socket) Done() <-chan struct{} { return s.life.Done() }

// Cut ends the socket for a cause, which every call then returns.
func (s *Socket) Cut(cause error) {
	s.end(cause)
	s.tcp.Close()
}

// Explain words a failure to connect. It prefers a fault of TLS on the socket,
// which is a *broker.Error, to what the client made of it.
func (e *Endpoint) Explain(err, ofSocket error) error {
	if remedy := tlsRemedy(ofSocket); remedy != "" {
		err = &broker.Error{Step: broker.StepCertificate, Err: ofSocket, Remedy: remedy}
	}
	return fmt.Errorf("connecting to %s: %w", e.HostPort, err)
}

func tlsRemedy(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case untrusted:
		return "check tls.ca, tls.server_name and the clock"
	case notTLS:
		return "check the port, which is usually 5671 for amqps://"
	case op != nil && op.Op == "remote error": // how crypto/tls reports an alert
		return "check tls.cert and tls.key"
	}
	return ""
}
