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

	"github.com/taglift/taglift/northbound"
)

const (
	// answerTimeout bounds the wait for the answer to a short request.
	answerTimeout = 10 * time.Second
	// probeAfter is how long a link may be silent before it is tested.
	probeAfter = 15 * time.Second
)

var errSilent = errors.New("the server does not answer")

// link is one connection. The client's own reconnection is off: it would hide
// an outage, and deliver late what had been given up.
type link struct {
	*nats.Conn
	socket net.Conn
	closed chan struct{}
	// denied has the server's refusals, which it sends apart from any reply.
	denied chan error
	heard  time.Time
}

// dialer lets a ctx end the client's attempts to connect.
type dialer struct {
	ctx    context.Context
	socket net.Conn
	detach func() bool // the socket from ctx
	err    error       // which the client would report only as "no servers"
}

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: answerTimeout}).DialContext(d.ctx, network, address)
	if d.err = err; err == nil {
		d.socket, d.detach = socket, context.AfterFunc(d.ctx, func() { socket.Close() })
	}
	return socket, err
}

func dial(ctx context.Context, urls string, options []nats.Option) (*link, error) {
	l := &link{closed: make(chan struct{}), denied: make(chan error, 1), heard: time.Now()}
	d := &dialer{ctx: ctx}
	conn, err := nats.Connect(urls, append(slices.Clip(options),
		nats.NoReconnect(), nats.SetCustomDialer(d), nats.SkipHostLookup(), nats.Timeout(answerTimeout),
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
		return nil, classify(fmt.Errorf("connecting: %w", cmp.Or(d.err, err)))
	}
	d.detach()
	l.Conn, l.socket = conn, d.socket
	if !conn.HeadersSupported() {
		l.close()
		return nil, &northbound.ConfigError{Err: errors.New("the server does not take headers; it needs version 2.2 or later")}
	}
	return l, nil
}

// classify marks the errors of a login or a certificate as a person's to mend.
func classify(err error) error {
	is := func(target error) bool { return errors.Is(err, target) }
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, _ := errors.AsType[*net.OpError](err)
	var remedy string
	switch {
	case slices.ContainsFunc([]error{nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired, nats.ErrNkeysNotSupported}, is):
		remedy = "the login was refused: check username and password, token, nkey or credentials"
	case is(nats.ErrPermissionViolation):
		remedy = "give the login that permission"
	case untrusted:
		remedy = "check tls.ca, tls.server_name and the clock"
	case op != nil && op.Op == "remote error": // how crypto/tls reports an alert
		remedy = "check tls.cert and tls.key"
	case is(nats.ErrSecureConnWanted):
		remedy = "the server does not offer TLS"
	default:
		return err
	}
	return &northbound.ConfigError{Err: fmt.Errorf("%w; %s", err, remedy)}
}

// guard cuts the link if ctx ends before the result is called, since nothing
// else interrupts a write.
func (l *link) guard(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { l.socket.Close() })
}

// lost says why a link failed during a call with the given ctx.
func (l *link) lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errSilent
	}
	if last := l.LastError(); last != nil && !errors.Is(last, nats.ErrPermissionViolation) {
		err = last
	}
	return classify(fmt.Errorf("the connection was lost: %w", err))
}

// confirm waits until the server has read all that was sent, and has refused
// nothing since the link was made.
func (l *link) confirm(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour) // The client insists on a deadline.
	defer cancel()
	if err := l.FlushWithContext(ctx); err != nil {
		return l.lost(ctx, err)
	}
	l.heard = time.Now()
	if err := l.LastError(); errors.Is(err, nats.ErrPermissionViolation) {
		return classify(err)
	}
	return nil
}

// ask runs a request, which ends early if it is denied or the link is lost.
func (l *link) ask(ctx context.Context, request func(context.Context) error) error {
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
			return errSilent
		}
		return answer
	case err = <-l.denied:
	case <-l.closed:
		err = l.lost(ctx, nats.ErrConnectionClosed)
	}
	cancel()
	<-done
	return err
}

// watch returns an error when the link is lost, or nil when ctx ends.
func (l *link) watch(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-l.closed:
			return l.lost(context.Background(), nats.ErrConnectionClosed)
		case <-time.After(time.Until(l.heard.Add(probeAfter))):
			if err := l.ask(ctx, l.FlushWithContext); err == nil {
				l.heard = time.Now()
			} else if ctx.Err() == nil {
				return err
			}
		}
	}
}

func (l *link) close() {
	l.socket.Close() // First, or the client would try to flush.
	l.Close()
	<-l.closed
}
