package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// The names under which a message's ID, type and compression travel, where a
// protocol has headers or fields but no place of its own for them.
const (
	HeaderID              = "Taglift-Id"
	HeaderContentType     = "Content-Type"
	HeaderContentEncoding = "Content-Encoding"
)

// Scheme is a kind of URL. With an "s" appended, its name asks for TLS.
type Scheme struct {
	Name             string
	Port, SecurePort string // the defaults
}

// Address is where a server listens.
type Address struct {
	URL      *url.URL    // as it was given
	HostPort string      // with the default port filled in
	TLS      *tls.Config // nil for a plain connection
}

// Address checks the keys `url` and `tls`, and reports all that is wrong to
// options. It never quotes the URL, which may hold a password by mistake.
func (s Scheme) Address(text string, t *TLS, options Options) Address {
	example := fmt.Sprintf("such as %s://127.0.0.1:%s (or %[1]ss:// for TLS)", s.Name, s.Port)
	config := t.Config(options)
	u, err := url.Parse(text)
	switch {
	case text == "":
		options.Errorf("url", "is required, %s", example)
	case err != nil || u.Hostname() == "" || u.Scheme != s.Name && u.Scheme != s.Name+"s" || strings.Contains(text, "#"):
		options.Errorf("url", "must be a server's address, %s", example)
	case u.User != nil:
		options.Errorf("url", "must not hold a login; use the keys username and password")
	default:
		a, port := Address{URL: u}, s.Port
		if u.Scheme != s.Name {
			a.TLS, port = config, s.SecurePort
			config.ServerName = cmp.Or(config.ServerName, u.Hostname())
		} else if t != nil {
			options.Errorf("tls", "has no effect on %s://; use %[1]ss://", s.Name)
		}
		port = cmp.Or(u.Port(), port)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			options.Errorf("url", "the port must be from 1 to 65535")
		}
		a.HostPort = net.JoinHostPort(u.Hostname(), port)
		return a
	}
	return Address{URL: &url.URL{}}
}

// Dial connects, with TLS if the address has it. Closing the result never
// waits, as closing TLS would on a dead link.
func (a Address) Dial(ctx context.Context) (net.Conn, error) {
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", a.HostPort)
	if err != nil {
		return nil, err
	}
	if a.TLS == nil {
		return conn{tcp, tcp}, nil
	}
	secure := tls.Client(tcp, a.TLS)
	if err := secure.HandshakeContext(ctx); err != nil {
		tcp.Close()
		return nil, fmt.Errorf("TLS handshake: %w", err)
	}
	return conn{secure, tcp}, nil
}

type conn struct {
	net.Conn
	tcp net.Conn
}

func (c conn) Close() error { return c.tcp.Close() }

// Within returns options for the keys under one key.
func Within(options Options, key string) Options { return within{options, key} }

type within struct {
	Options
	key string
}

func (w within) Errorf(key, format string, args ...any) {
	w.Options.Errorf(strings.TrimSuffix(w.key+"."+key, "."), format, args...)
}
