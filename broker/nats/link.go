package nats

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/taglift/taglift/broker"
)

const (
	// answerTimeout bounds the wait for the answer to a short request.
	answerTimeout = 10 * time.Second
	// probeAfter is how long a link may be silent before it is tested.
	probeAfter = 15 * time.Second
)

// ErrSilent says that a request got no answer in time.
var ErrSilent = errors.New("the server does not answer")

// Link is one connection. The client's own reconnection is off: it would hide
// an outage, and deliver late what had been given up.
// Those of its errors that need a person are a *broker.Error.
type Link struct {
	*nats.Conn
	socket net.Conn
	closed chan struct{}
	denied chan error
	heard  time.Time
}

// attempt lets a ctx end the client's attempts to connect.
type attempt struct {
	ctx    context.Context
	socket net.Conn
	detach func() bool // the socket from ctx
	err    error       // which the client would report only as "no servers"
}

func (d *attempt) Dial(network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: answerTimeout}).DialContext(d.ctx, network, address)
	if d.err = err; err == nil {
		d.socket, d.detach = socket, context.AfterFunc(d.ctx, func() { socket.Close() })
	}
	return socket, err
}

// Connect makes one attempt on each server. ctx only bounds that.
func (d *Dialer) Connect(ctx context.Context) (*Link, error) {
	l := &Link{closed: make(chan struct{}), denied: make(chan error, 1), heard: time.Now()}
	a := &attempt{ctx: ctx}
	conn, err := nats.Connect(d.urls, append(slices.Clip(d.options),
		nats.NoReconnect(), nats.SetCustomDialer(a), nats.SkipHostLookup(), nats.Timeout(answerTimeout),
		nats.WriteBufferSize(256<<10), // A message of 100 readings fills the usual one.
		// The forwarder's deadlines decide, as they allow for a slow link.
		nats.FlusherTimeout(0), nats.PingInterval(time.Hour),
		nats.ClosedHandler(func(*nats.Conn) { close(l.closed) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				select {
				case l.denied <- err:
				default:
				}
			}
		}))...)
	if err != nil {
		return nil, Explain(fmt.Errorf("connecting: %w", cmp.Or(a.err, err)))
	}
	a.detach()
	l.Conn, l.socket = conn, a.socket
	if !conn.HeadersSupported() {
		l.Close()
		return nil, &broker.Error{Step: broker.StepLogin, Err: errors.New("the server does not take headers"), Remedy: "it needs version 2.2 or later"}
	}
	return l, nil
}

// Explain marks the errors of a login or a certificate as a person's to mend.
func Explain(err error) error {
	is := func(target error) bool { return errors.Is(err, target) }
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, _ := errors.AsType[*net.OpError](err)
	step, remedy := broker.StepLogin, ""
	switch {
	case slices.ContainsFunc([]error{nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired, nats.ErrNkeysNotSupported}, is):
		remedy = "the login was refused: check username and password, token, nkey or credentials"
	case is(nats.ErrPermissionViolation):
		remedy = "give the login that permission"
	case untrusted:
		step, remedy = broker.StepCertificate, "check tls.ca, tls.server_name and the clock"
	case op != nil && op.Op == "remote error": // how crypto/tls reports an alert
		step, remedy = broker.StepCertificate, "check tls.cert and tls.key"
	case is(nats.ErrSecureConnWanted):
		step, remedy = broker.StepCertificate, "the server does not offer TLS"
	default:
		return err
	}
	return &broker.Error{Step: step, Err: err, Remedy: remedy}
}

// Guard cuts the link if ctx ends before the result is called, since nothing
// else interrupts a write.
func (l *Link) Guard(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { l.socket.Close() })
}

// Lost says why a link failed during a call with the given ctx.
func (l *Link) Lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrSilent
	}
	if last := l.LastError(); last != nil && !errors.Is(last, nats.ErrPermissionViolation) {
		err = last
	}
	return Explain(fmt.Errorf("the connection was lost: %w", err))
}

// Confirm waits until the server has read all that was sent, and has refused
// nothing since the link was made.
func (l *Link) Confirm(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour) // The client insists on a deadline.
	defer cancel()
	if err := l.FlushWithContext(ctx); err != nil {
		return l.Lost(ctx, err)
	}
	l.heard = time.Now()
	if err := l.LastError(); errors.Is(err, nats.ErrPermissionViolation) {
		return Explain(err)
	}
	return nil
}

// Ask runs a request, which ends early if it is denied or the link is lost.
func (l *Link) Ask(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var answer, err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		answer = request(ctx)
	}()
	select {
	case <-done:
		if errors.Is(answer, context.DeadlineExceeded) {
			return ErrSilent
		}
		return answer
	case err = <-l.denied:
	case <-l.closed:
		err = l.Lost(ctx, nats.ErrConnectionClosed)
	}
	cancel()
	<-done
	return err
}

// Watch returns an error when the link is lost, or nil when ctx ends.
func (l *Link) Watch(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-l.closed:
			return l.Lost(context.Background(), nats.ErrConnectionClosed)
		case <-time.After(time.Until(l.heard.Add(probeAfter))):
			if err := l.Ask(ctx, l.FlushWithContext); err == nil {
				l.heard = time.Now()
			} else if ctx.Err() == nil {
				return err
			}
		}
	}
}

// Heard says that the server has just answered, which puts off Watch's next test.
func (l *Link) Heard() { l.heard = time.Now() }

// Quiet turns off TCP's own probes, which on a metered link cost more than a
// client that asks something once a minute.
func (l *Link) Quiet() {
	if tcp, ok := l.socket.(*net.TCPConn); ok {
		_ = tcp.SetKeepAlive(false) // The link works either way.
	}
}

// Denied yields the server's refusals, which it sends apart from any reply.
func (l *Link) Denied() <-chan error { return l.denied }

// Closed is closed when the connection has ended.
func (l *Link) Closed() <-chan struct{} { return l.closed }

// Close ends the connection without waiting for the server.
func (l *Link) Close() {
	l.socket.Close() // First, or the client would try to flush.
	l.Conn.Close()
	<-l.closed
}
