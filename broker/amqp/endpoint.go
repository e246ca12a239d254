// Package amqp dials the brokers of AMQP 0-9-1 and AMQP 1.0, for the connectors
// that publish and consume.
package amqp

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/internal/suggest"
)

// The SASL mechanisms, as the `sasl` key names them.
const (
	Plain     = "plain"
	External  = "external"
	Anonymous = "anonymous"
)

// Options are the keys that both versions of the protocol have.
type Options struct {
	URL      string      `yaml:"url"`
	Username string      `yaml:"username"`
	Password string      `yaml:"password"`
	SASL     string      `yaml:"sasl"`
	TLS      *broker.TLS `yaml:"tls"`
}

// Endpoint is a broker, and how to log in to it.
type Endpoint struct {
	Host, HostPort string
	// Path is the URL's, decoded and without its first slash.
	Path string
	// SASL is "" if the options neither give a login nor name a mechanism.
	SASL               string
	Username, Password string

	tls *tls.Config // nil for none
}

// Endpoint checks the options, of which `sasl` must be one of mechanisms. The
// errors leave the URL out, as it may hold a password.
func (o *Options) Endpoint(report broker.Options, mechanisms ...string) Endpoint {
	e := Endpoint{Username: o.Username, Password: o.Password}
	config := o.TLS.Config(report)
	if u := o.parseURL(report); u != nil {
		e.Host, e.Path = u.Hostname(), strings.TrimPrefix(u.Path, "/")
		port := "5672"
		if u.Scheme == "amqps" {
			port, e.tls = "5671", config
			config.ServerName = cmp.Or(config.ServerName, e.Host)
		} else if o.TLS != nil {
			report.Errorf("tls", "needs a url that starts with amqps://")
		}
		e.HostPort = net.JoinHostPort(e.Host, cmp.Or(u.Port(), port))
		if u.User != nil {
			password, given := u.User.Password()
			if o.Username != "" || given && o.Password != "" {
				report.Errorf("url", "holds a login, and another key gives one too")
			}
			e.Username, e.Password = u.User.Username(), cmp.Or(password, o.Password)
		}
	}
	if e.Username == "" && e.Password != "" {
		report.Errorf("password", "needs a username")
	}
	e.SASL = o.mechanism(report, e.Username != "", mechanisms)
	return e
}

// parseURL returns nil if it has reported an error.
func (o *Options) parseURL(report broker.Options) *url.URL {
	u, err := url.Parse(o.URL)
	switch {
	case o.URL == "":
		report.Errorf("url", "is required, such as amqp://127.0.0.1:5672")
	// An @ in the path is the mark of a password that holds a slash.
	case err != nil || u.Hostname() == "" || strings.Contains(u.EscapedPath(), "@"):
		report.Errorf("url", "is not a URL such as amqp://127.0.0.1:5672; percent-encode a password in it")
	case u.Scheme != "amqp" && u.Scheme != "amqps":
		report.Errorf("url", "must start with amqp:// or amqps://")
	case strings.ContainsAny(o.URL, "?#"):
		report.Errorf("url", "cannot hold ? or #; give options as keys, and percent-encode a password")
	case u.Port() != "" && !isPort(u.Port()):
		report.Errorf("url", "needs a port from 1 to 65535")
	default:
		return u
	}
	return nil
}

func isPort(text string) bool {
	n, err := strconv.ParseUint(text, 10, 16)
	return err == nil && n > 0
}

func (o *Options) mechanism(report broker.Options, named bool, known []string) string {
	certified := o.TLS != nil && o.TLS.Cert != ""
	switch {
	case o.SASL == "" && named:
		return Plain
	case o.SASL == "" && certified:
		return External
	case o.SASL == "":
	case !slices.Contains(known, o.SASL):
		report.Errorf("sasl", "unknown value %q%s", o.SASL, suggest.Hint(o.SASL, known))
	case o.SASL == Plain && !named:
		report.Errorf("sasl", "plain needs a username")
	case o.SASL != Plain && named:
		report.Errorf("sasl", "%s takes no username or password", o.SASL)
	case o.SASL == External && !certified:
		report.Errorf("sasl", "external needs tls.cert and tls.key")
	}
	return o.SASL
}
