// Package https lets one port take both HTTPS and plain HTTP, and finds it a certificate.
package https

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"time"
)

const (
	// greetTimeout bounds the wait for a client's first byte and its handshake.
	greetTimeout = 10 * time.Second
	// handshakeRecord is the first byte of TLS, and of no HTTP request.
	handshakeRecord = 0x16
)

type accepted struct {
	conn net.Conn
	err  error
}

type listener struct {
	net.Listener
	config *tls.Config
	ready  chan accepted
	open   context.Context
	close  context.CancelFunc
}

// Listener yields a *tls.Conn for a client that speaks TLS, and a plain connection
// for any other. A silent client holds up nobody else.
func Listener(inner net.Listener, certificate func() (*tls.Certificate, error)) net.Listener {
	l := &listener{Listener: inner, ready: make(chan accepted), config: &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate() },
	}}
	l.open, l.close = context.WithCancel(context.Background())
	go func() {
		for l.open.Err() == nil {
			if conn, err := inner.Accept(); err != nil {
				l.yield(accepted{err: err})
			} else {
				go l.greet(conn)
			}
		}
	}()
	return l
}

func (l *listener) yield(a accepted) bool {
	select {
	case l.ready <- a:
		return true
	case <-l.open.Done():
		return false
	}
}

// greet drops a failed handshake without a word: browsers break off many while
// they do not trust the certificate.
func (l *listener) greet(raw net.Conn) {
	ctx, cancel := context.WithTimeout(l.open, greetTimeout)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() { raw.Close() })
	first := make([]byte, 1)
	_, err := io.ReadFull(raw, first)
	var conn net.Conn = &peeked{raw, first}
	if err == nil && first[0] == handshakeRecord {
		secure := tls.Server(conn, l.config)
		conn, err = secure, secure.Handshake()
	}
	if !inTime() || err != nil || !l.yield(accepted{conn: conn}) {
		raw.Close()
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case a := <-l.ready:
		return a.conn, a.err
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return l.Listener.Close()
}

// peeked gives back what was read from a connection.
type peeked struct {
	net.Conn
	head []byte
}

func (c *peeked) Read(p []byte) (int, error) {
	if len(c.head) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.head)
	c.head = c.head[n:]
	return n, nil
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *peeked) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
