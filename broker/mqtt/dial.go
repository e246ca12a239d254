package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

const (
	connectTimeout    = 10 * time.Second
	defaultMaxPayload = 16 << 20
)

// Connect makes one attempt, of at most 10 s. ctx only bounds the attempt: the
// Client lives until it fails or is closed, and must be closed either way.
func (d *Dialer) Connect(ctx context.Context, s Session) (*Client, error) {
	s.ClientID = cmp.Or(d.options.ClientID, s.ClientID, "taglift"+rand.Text()[:16])
	s.MaxPayload = cmp.Or(s.MaxPayload, defaultMaxPayload)
	attempt, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()

	remedy := "check that the broker is running, and the host, port and scheme in url"
	socket, err := new(net.Dialer).DialContext(attempt, "tcp", d.url.Host)
	if err == nil {
		remedy = "check that the scheme in url suits this port, and protocol the broker; see the broker's log"
		stop := context.AfterFunc(attempt, func() { socket.Close() })
		var c *Client
		if c, err = d.handshake(attempt, socket, s); stop() && err == nil {
			c.start()
			return c, nil
		}
		socket.Close()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if attempt.Err() != nil {
		err = fmt.Errorf("no answer from %s within %v", d.url.Host, connectTimeout)
	}
	return nil, linkError(err, remedy)
}

// EndSession makes the broker forget a client ID's session, with its
// subscriptions and its queue. A client that is using it is disconnected.
func (d *Dialer) EndSession(ctx context.Context, clientID string) error {
	as := *d
	as.options.ClientID = clientID
	c, err := as.Connect(ctx, Session{})
	if err == nil {
		c.Close()
	}
	return err
}

func (d *Dialer) handshake(ctx context.Context, socket net.Conn, s Session) (*Client, error) {
	l := &link{socket: socket, stream: socket}
	conn := socket
	if d.tls != nil {
		secure := tls.Client(socket, d.tls)
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, fmt.Errorf("TLS handshake: %w", err)
		}
		conn, l.stream = secure, secure
	}
	if d.url.Scheme == "ws" || d.url.Scheme == "wss" {
		ws, err := d.upgrade(ctx, conn)
		if err != nil {
			return nil, err
		}
		l.stream = &webSocket{conn: ws}
	}
	c := newClient(l, d.codec, s)
	return c, c.login(d.options)
}

// upgrade opens a WebSocket on conn, which has TLS already if it needs it.
func (d *Dialer) upgrade(ctx context.Context, conn net.Conn) (*websocket.Conn, error) {
	dial := func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	dialer := websocket.Dialer{NetDialContext: dial, NetDialTLSContext: dial, Subprotocols: []string{"mqtt"}}
	ws, response, err := dialer.DialContext(ctx, d.url.String(), nil)
	if response != nil {
		response.Body.Close()
	}
	switch {
	case err == nil:
		return ws, nil
	case response == nil:
		return nil, fmt.Errorf("WebSocket handshake: %w", err)
	}
	e := &Error{Step: StepNetwork, Err: fmt.Errorf("WebSocket handshake: the server answered with HTTP status %d", response.StatusCode),
		Remedy: "check the path in url, which is often /mqtt"}
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		e.Step, e.Remedy = StepLogin, "check the access rules of the server in front of the broker"
	}
	return nil, e
}

// webSocket makes one stream of binary frames.
type webSocket struct {
	conn  *websocket.Conn
	frame io.Reader
}

func (w *webSocket) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if w.frame == nil {
			if _, w.frame, err = w.conn.NextReader(); err != nil {
				break
			}
		}
		if n, err = w.frame.Read(p); errors.Is(err, io.EOF) {
			w.frame, err = nil, nil
		}
	}
	return n, err
}

func (w *webSocket) Write(p []byte) (int, error) {
	if err := w.conn.WriteMessage(websocket.BinaryMessage, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// link is a stream that fails when the broker is silent for too long. Only time
// spent waiting in Read counts, so a slow receiver is never taken for silence.
type link struct {
	socket   net.Conn      // under the stream
	stream   io.ReadWriter // TCP, TLS or WebSocket
	patience time.Duration // 0 until the login, which has its own limit
}

func (l *link) Read(p []byte) (int, error) {
	if l.patience > 0 {
		if err := l.socket.SetReadDeadline(time.Now().Add(l.patience)); err != nil {
			return 0, err
		}
	}
	n, err := l.stream.Read(p)
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		err = fmt.Errorf("the broker was silent for %v", l.patience)
	}
	return n, err
}
