// Package kafka dials Kafka and its schema registry, for the connectors that
// produce and consume.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/internal/suggest"
)

const connectTimeout = 10 * time.Second

// Options are the keys that every Kafka connector has. Embed them in its own.
type Options struct {
	URL      []string `yaml:"url"` // the brokers to ask first: kafka or kafkas
	Username string   `yaml:"username"`
	Password string   `yaml:"password"`
	// SASL is "plain", the default with a username, "scram-sha-256" or "scram-sha-512".
	SASL string      `yaml:"sasl"`
	TLS  *broker.TLS `yaml:"tls"`
}

// Dialer connects to one cluster.
type Dialer struct {
	options Options
	seeds   []string
	address broker.Address // of the first seed, for its TLS
	login   sasl.Mechanism // nil for none
}

// Dialer checks the options and reports all that is wrong to section, after
// which the result must not be used. It does not touch the network.
func (o Options) Dialer(section broker.Options) *Dialer {
	d := &Dialer{options: o, login: o.mechanism(section)}
	for text := range strings.SplitSeq(strings.Join(o.URL, ","), ",") {
		a := broker.Scheme{Name: "kafka", Port: "9092", SecurePort: "9093"}.Address(strings.TrimSpace(text), o.TLS, section)
		switch {
		case a.HostPort == "":
			return d
		case len(a.URL.Path) > 1 || a.URL.RawQuery != "":
			section.Errorf("url", "takes a host and a port, and nothing after them")
		case d.seeds == nil:
			d.address = a
		case a.URL.Scheme != d.address.URL.Scheme:
			section.Errorf("url", "mixes kafka:// and kafkas://")
		}
		d.seeds = append(d.seeds, a.HostPort)
	}
	return d
}

func (o Options) mechanism(section broker.Options) sasl.Mechanism {
	known := []string{"plain", "scram-sha-256", "scram-sha-512"}
	switch name := strings.ToLower(cmp.Or(o.SASL, "plain")); {
	case !slices.Contains(known, name):
		section.Errorf("sasl", "unknown value %q%s", o.SASL, suggest.Hint(name, known))
	case o.Username+o.Password+o.SASL == "":
	case o.Username == "":
		section.Errorf("username", "is required for a login")
	case o.Password == "":
		section.Errorf("password", "is required for a login")
	case name == "plain":
		return plain.Auth{User: o.Username, Pass: o.Password}.AsMechanism()
	case name == "scram-sha-256":
		return scram.Auth{User: o.Username, Pass: o.Password}.AsSha256Mechanism()
	default:
		return scram.Auth{User: o.Username, Pass: o.Password}.AsSha512Mechanism()
	}
	return nil
}

// Connect returns a client, with more options, once a broker has taken its
// login. That takes at most 10 s, and ctx bounds nothing else. The client
// reconnects by itself, and must be closed. An error is a *broker.Error.
func (d *Dialer) Connect(ctx context.Context, more ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{kgo.SeedBrokers(d.seeds...), kgo.ClientID("taglift"), kgo.Dialer(d.dial), kgo.DisableClientMetrics()}
	var login loginWatch
	if d.login != nil {
		options = append(options, kgo.SASL(d.login), kgo.WithHooks(&login))
	}
	client, err := kgo.NewClient(append(options, more...)...)
	if err != nil {
		return nil, Explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := client.Ping(ctx); err != nil {
		if client.Close(); login.hungUp.Load() {
			err = fmt.Errorf("it hung up during the login: %w", kerr.SaslAuthenticationFailed)
		}
		return nil, Explain(err)
	}
	return client, nil
}

// loginWatch notices a broker that refuses a login by closing the connection.
type loginWatch struct{ hungUp atomic.Bool }

func (w *loginWatch) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if kmsg.Key(key) == kmsg.SASLAuthenticate {
		w.hungUp.Store(errors.Is(err, io.EOF))
	}
}

// dial reaches any broker of the cluster, under the name that the cluster gives.
func (d *Dialer) dial(ctx context.Context, _, hostPort string) (net.Conn, error) {
	a := broker.Address{HostPort: hostPort, TLS: d.address.TLS.Clone()}
	if t := d.options.TLS; a.TLS != nil && (t == nil || t.ServerName == "") {
		a.TLS.ServerName, _, _ = net.SplitHostPort(hostPort)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return a.Dial(ctx)
}

// Explain classifies an error of the client.
func Explain(err error) *broker.Error {
	refusal, _ := errors.AsType[*kerr.Error](err)
	var remedy string
	switch refusal {
	case kerr.SaslAuthenticationFailed:
		remedy = "check username, password and sasl"
	case kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState:
		remedy = "set sasl to a mechanism that the broker offers on this port"
	case kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed:
		remedy = "allow it to this user in the broker's access rules"
	case kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.InvalidTopicException:
		remedy = "check topic, or create it"
	default:
		return broker.LinkError(err, "check url, that this machine can reach the brokers' advertised addresses, and whether the port needs TLS or a login")
	}
	return &broker.Error{Step: broker.StepLogin, Err: fmt.Errorf("the broker refused: %w", err), Remedy: remedy}
}

// CheckTopic says why Kafka allows no topic of this name, or returns nil.
func CheckTopic(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || name == "." || name == ".." || len(name) > 249 || strings.Trim(name, allowed) != "" {
		return errors.New("must be 1 to 249 letters, digits, dots, hyphens and underscores")
	}
	return nil
}
