// Package redis dials Redis for the connectors that use its streams. A Client
// is one connection: it never retries or reconnects.
package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/taglift/taglift/broker"
)

// FieldData is the field of a stream's entry that holds the payload. The other
// fields are named like headers, such as broker.HeaderContentType.
const FieldData = "data"

const connectTimeout = 10 * time.Second

// Options are the keys that every Redis connector has. Embed them in its own.
type Options struct {
	URL      string      `yaml:"url"` // redis or rediss; its path is the database's number
	Username string      `yaml:"username"`
	Password string      `yaml:"password"`
	TLS      *broker.TLS `yaml:"tls"`
}

// Dialer connects to one server.
type Dialer struct {
	options  Options
	address  broker.Address
	database int
}

// Dialer checks the options and reports all that is wrong to section, after
// which the result must not be used. It does not touch the network.
func (o Options) Dialer(section broker.Options) *Dialer {
	d := &Dialer{options: o, address: broker.Scheme{Name: "redis", Port: "6379", SecurePort: "6379"}.Address(o.URL, o.TLS, section)}
	if u := d.address.URL; len(u.Path) > 1 || u.RawQuery != "" {
		n, err := strconv.ParseUint(strings.TrimPrefix(u.Path, "/"), 10, 16)
		if d.database = int(n); err != nil || u.RawQuery != "" {
			section.Errorf("url", "takes only a database's number after the port, as in redis://127.0.0.1:6379/2")
		}
	}
	if o.Username != "" && o.Password == "" {
		section.Errorf("username", "needs a password")
	}
	return d
}

// Client is a connection. Its commands heed their context's deadline and have
// none of their own. To have them heed its cancellation too, see Guard.
type Client struct {
	*redis.Client
	socket net.Conn
}

// Connect makes one attempt, of at most 10 s, to connect and log in. ctx only
// bounds the attempt. An error is a *broker.Error.
func (d *Dialer) Connect(ctx context.Context) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := d.address.Dial(ctx)
	if err != nil {
		return nil, Explain(err)
	}
	c := &Client{socket: socket, Client: redis.NewClient(&redis.Options{
		Addr: d.address.HostPort, Username: d.options.Username, Password: d.options.Password, DB: d.database,
		// Once the socket has failed, so does every command. A failure to dial
		// would go to the library's log, which is global.
		Dialer:   func(context.Context, string, string) (net.Conn, error) { return socket, nil },
		Protocol: 2, PoolSize: 1, MaxRetries: -1, ConnMaxIdleTime: -1, DisableIdentity: true,
		ReadTimeout: -1, WriteTimeout: -1, ContextTimeoutEnabled: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})}
	defer c.Guard(ctx)()
	if err := c.Check(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Check returns a *broker.Error unless the server answers.
func (c *Client) Check(ctx context.Context) error {
	if err := c.Ping(ctx).Err(); err != nil && Code(err) != "NOPERM" {
		return Explain(err)
	}
	return nil
}

// Guard cuts the connection if ctx ends before release is called.
func (c *Client) Guard(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() { c.socket.Close() })
}

// Close ends the connection, and any command that waits on it.
func (c *Client) Close() error {
	c.socket.Close()
	c.Client.Close() // It can only fail for the socket being closed.
	return nil
}

// Code returns the first word of the server's refusal, such as "OOM" or "ERR",
// or "" if err is a failure of the link.
func Code(err error) string {
	refusal, ok := errors.AsType[redis.Error](err)
	if !ok {
		return ""
	}
	code, _, _ := strings.Cut(refusal.Error(), " ")
	return code
}

// Explain classifies the error of a command.
func Explain(err error) *broker.Error {
	refused := func(remedy string) *broker.Error {
		return &broker.Error{Step: broker.StepLogin, Err: fmt.Errorf("the server refused: %w", err), Remedy: remedy}
	}
	switch code := Code(err); {
	case code == "NOAUTH", code == "WRONGPASS", code == "ERR" && strings.Contains(err.Error(), "AUTH"):
		return refused("check username and password")
	case code == "NOPERM":
		return refused("allow this user the command and the key, with ACL SETUSER")
	case code == "DENIED":
		return refused("give the server a password, as it is in protected mode")
	case code == "WRONGTYPE":
		return refused("name a key that is a stream, or is not in use")
	case code == "MOVED", code == "ASK", code == "CROSSSLOT":
		return refused("set url to the node that holds the key; a cluster's redirections are not followed")
	case code == "ERR" && (strings.Contains(err.Error(), "DB index") || strings.Contains(err.Error(), "SELECT")):
		return refused("check the database's number in url")
	}
	return broker.LinkError(err, "check that Redis is running, and the host, port and scheme in url")
}
