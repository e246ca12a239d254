// Package nats dials NATS for the connectors that publish and subscribe. A Link
// is one connection: it never retries or reconnects.
package nats

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/taglift/taglift/broker"
)

// Options are the keys that every NATS connector has. Embed them in its own.
type Options struct {
	URL         []string    `yaml:"url"`
	Username    string      `yaml:"username"`
	Password    string      `yaml:"password"`
	Token       string      `yaml:"token"`
	NKey        string      `yaml:"nkey"`        // a seed
	Credentials string      `yaml:"credentials"` // a file with a JWT and its seed
	TLS         *broker.TLS `yaml:"tls"`
	TLSFirst    bool        `yaml:"tls_first"`
	InboxPrefix string      `yaml:"inbox_prefix"`
}

// Dialer connects to one server or cluster.
type Dialer struct {
	urls    string
	options []nats.Option
}

// Dialer checks the options and reports all that is wrong, after which the
// result must not be used. client is the name that the server's monitor shows.
func (o Options) Dialer(report broker.Options, client string) *Dialer {
	d := &Dialer{urls: o.urls(report), options: append(o.login(report), nats.Name(client))}
	if config := o.TLS.Config(report); o.TLS != nil || o.TLSFirst {
		d.options = append(d.options, nats.Secure(config))
	}
	if o.TLSFirst {
		d.options = append(d.options, nats.TLSHandshakeFirst())
	}
	if o.InboxPrefix != "" {
		if err := CheckSubject(o.InboxPrefix, false); err != nil {
			report.Errorf("inbox_prefix", "%v", err)
		}
		d.options = append(d.options, nats.CustomInboxPrefix(o.InboxPrefix))
	}
	return d
}

// urls returns the servers as the client takes them. The errors leave the URL
// out, as it may hold a password.
func (o Options) urls(report broker.Options) string {
	if len(o.URL) == 0 {
		report.Errorf("url", "is required, such as nats://127.0.0.1:4222")
	}
	list := strings.Join(o.URL, ",")
	for text := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		switch {
		case len(o.URL) == 0:
		case err != nil || u.Hostname() == "":
			report.Errorf("url", "is not a URL such as nats://127.0.0.1:4222")
		case !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme):
			report.Errorf("url", "must start with nats://, tls://, ws:// or wss://")
		case u.User != nil && o.Username+o.Token+o.NKey+o.Credentials != "":
			report.Errorf("url", "holds a login, and another key gives one too")
		}
	}
	return list
}

func (o Options) login(report broker.Options) (login []nats.Option) {
	add := func(key string, option nats.Option) {
		if login = append(login, option); len(login) > 1 {
			report.Errorf(key, "give only one of username, token, nkey and credentials")
		}
	}
	if o.Username != "" {
		add("username", nats.UserInfo(o.Username, o.Password))
	} else if o.Password != "" {
		report.Errorf("password", "needs a username")
	}
	if o.Token != "" {
		add("token", nats.Token(o.Token))
	}
	if o.NKey != "" {
		if pair, err := nkeys.ParseDecoratedUserNKey([]byte(o.NKey)); err != nil {
			report.Errorf("nkey", "is not a user's seed, which starts with SU")
		} else {
			public, _ := pair.PublicKey() // A valid seed has one.
			add("nkey", nats.Nkey(public, pair.Sign))
		}
	}
	if o.Credentials != "" {
		path := report.Path(o.Credentials)
		if text, err := os.ReadFile(path); err != nil {
			report.Errorf("credentials", "%v", err)
		} else if _, err := nkeys.ParseDecoratedUserNKey(text); err != nil {
			report.Errorf("credentials", "%s is not a credentials file, with a user's JWT and seed", path)
		}
		add("credentials", nats.UserCredentials(path))
	}
	return login
}
