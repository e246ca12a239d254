// Package nats publishes to NATS, with JetStream or without.
package nats

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/northbound"
)

// Connector returns the connector for sinks of type "nats".
func Connector() northbound.Connector { return northbound.Connector{Type: "nats", New: newSink} }

type options struct {
	URL       []string       `yaml:"url"`
	Subject   string         `yaml:"subject"`
	JetStream *streamOptions `yaml:"jetstream"`

	Username    string      `yaml:"username"`
	Password    string      `yaml:"password"`
	Token       string      `yaml:"token"`
	NKey        string      `yaml:"nkey"`        // a seed
	Credentials string      `yaml:"credentials"` // a file with a JWT and its seed
	TLS         *broker.TLS `yaml:"tls"`
	TLSFirst    bool        `yaml:"tls_first"`
	InboxPrefix string      `yaml:"inbox_prefix"`
}

// streamOptions name a stream. All but the name and the domain apply only to
// one that has to be created.
type streamOptions struct {
	Name            string        `yaml:"name"`
	Domain          string        `yaml:"domain"`
	Subjects        []string      `yaml:"subjects"`
	Storage         string        `yaml:"storage"`
	Replicas        int           `yaml:"replicas"`
	MaxAge          time.Duration `yaml:"max_age"`
	MaxSize         int64         `yaml:"max_size,size"`
	Discard         string        `yaml:"discard"`
	DuplicateWindow time.Duration `yaml:"duplicate_window"`
}

// UnmarshalText reads the short form, which is the name alone.
func (s *streamOptions) UnmarshalText(text []byte) error {
	if s.Name = string(text); s.Name == "true" || s.Name == "false" {
		return errors.New("expected the name of a stream; leave it out for core NATS")
	}
	return nil
}

func newSink(setup northbound.Setup) northbound.Sink {
	var o options
	report := setup.Options
	report.Decode(&o)
	c := core{subject: parseSubject(o.Subject, setup.Site, report), urls: o.urls(report)}
	c.options = append(o.login(report), nats.Name("taglift "+setup.Site+" "+setup.Name))
	if config := o.TLS.Config(report); o.TLS != nil || o.TLSFirst {
		c.options = append(c.options, nats.Secure(config))
	}
	if o.TLSFirst {
		c.options = append(c.options, nats.TLSHandshakeFirst())
	}
	if o.InboxPrefix != "" {
		if err := checkSubject(o.InboxPrefix, false); err != nil {
			report.Errorf("inbox_prefix", "%v", err)
		}
		c.options = append(c.options, nats.CustomInboxPrefix(o.InboxPrefix))
	}
	if o.JetStream == nil {
		return &c
	}
	return &stream{
		core: c, config: o.JetStream.config(c.subject, report), domain: o.JetStream.Domain,
		window: setup.Settings.MaxInFlight, log: setup.Log,
	}
}

// urls returns the servers as the client takes them. The errors leave the URL
// out, as it may hold a password.
func (o *options) urls(report northbound.Options) string {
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

func (o *options) login(report northbound.Options) (login []nats.Option) {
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

func (s *streamOptions) config(subject *subject, report northbound.Options) jetstream.StreamConfig {
	invalid := func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune(`.*>/\`, r)
	}
	if s.Name == "" || len(s.Name) > 255 || strings.ContainsFunc(s.Name, invalid) {
		report.Errorf("jetstream", `needs a name of 1 to 255 bytes, without spaces or any of . * > / \`)
	}
	if strings.ContainsFunc(s.Domain, invalid) {
		report.Errorf("jetstream.domain", `cannot hold spaces or any of . * > / \`)
	}
	choose := func(key, value string, known ...string) string {
		if value = cmp.Or(value, known[0]); !slices.Contains(known, value) {
			report.Errorf("jetstream."+key, "unknown value %q%s", value, suggest.Hint(value, known))
		}
		return value
	}
	config := jetstream.StreamConfig{
		Name: s.Name, Subjects: s.Subjects, Replicas: s.Replicas,
		MaxAge: s.MaxAge, MaxBytes: s.MaxSize, Duplicates: s.DuplicateWindow,
	}
	if choose("storage", s.Storage, "file", "memory") == "memory" {
		config.Storage = jetstream.MemoryStorage
	}
	if choose("discard", s.Discard, "old", "new") == "new" {
		config.Discard = jetstream.DiscardNew
	}
	if report.Has("jetstream.replicas") && (s.Replicas < 1 || s.Replicas > 5) {
		report.Errorf("jetstream.replicas", "must be from 1 to 5")
	}
	if s.MaxAge > 0 && s.DuplicateWindow > s.MaxAge {
		report.Errorf("jetstream.duplicate_window", "cannot be longer than max_age")
	}
	for _, pattern := range s.Subjects {
		if err := checkSubject(pattern, true); err != nil {
			report.Errorf("jetstream.subjects", "%q %v", pattern, err)
		}
	}
	if len(s.Subjects) == 0 && subject != nil {
		config.Subjects = []string{subject.forAllSites()}
	}
	return config
}
