// Package mqtt is a small client for MQTT 5 and 3.1.1, shared by the connectors
// that talk to a broker. A Client is one connection: it never retries.
//
// Packets are encoded by the Paho libraries, but the connection is managed
// here. Paho's clients allocate whatever length a packet declares, and take a
// receiver that is held up for a dead link.
package mqtt

import (
	"cmp"
	"crypto/tls"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/taglift/taglift/broker"
)

// A link that is silent for one and a half times this long is given up.
const defaultKeepAlive = 10 * time.Second

// Options are the keys that every MQTT connector has. Embed them in its own.
type Options struct {
	URL       string        `yaml:"url"` // mqtt, mqtts, ws or wss
	Username  string        `yaml:"username"`
	Password  string        `yaml:"password"`
	TLS       *broker.TLS   `yaml:"tls"`
	ClientID  string        `yaml:"client_id"`  // overrides Session.ClientID
	Protocol  string        `yaml:"protocol"`   // "5", the default, or "3.1.1"
	KeepAlive time.Duration `yaml:"keep_alive"` // default 10s
}

// Dialer connects to one broker.
type Dialer struct {
	options Options
	url     *url.URL    // with a port
	tls     *tls.Config // nil for a plain connection
	codec   codec
}

// Dialer checks the options and reports all that is wrong to section, after
// which the result must not be used. It does not touch the network.
func (o Options) Dialer(section broker.Options) *Dialer {
	o.KeepAlive = cmp.Or(o.KeepAlive, defaultKeepAlive)
	d := &Dialer{options: o, url: parseURL(o.URL, section), codec: v5{}}
	config := o.TLS.Config(section)
	switch d.url.Scheme {
	case "mqtts", "wss":
		config.ServerName = cmp.Or(config.ServerName, d.url.Hostname())
		d.tls = config
	case "mqtt", "ws":
		if o.TLS != nil {
			section.Errorf("tls", "has no effect on %s://; use %[1]ss://", d.url.Scheme)
		}
	}
	switch o.Protocol {
	case "", "5", "5.0":
	case "3.1.1":
		d.codec = v311{}
		if o.Password != "" && o.Username == "" {
			section.Errorf("password", "MQTT 3.1.1 needs a username with it")
		}
	default:
		section.Errorf("protocol", "%q is neither 5 nor 3.1.1", o.Protocol)
	}
	if o.KeepAlive < time.Second || o.KeepAlive > math.MaxUint16*time.Second || o.KeepAlive%time.Second != 0 {
		section.Errorf("keep_alive", "must be whole seconds, from 1s to 65535s")
	}
	if !validText(o.ClientID) {
		section.Errorf("client_id", textRule)
	}
	if !validText(o.Username) {
		section.Errorf("username", textRule)
	}
	if len(o.Password) > math.MaxUint16 {
		section.Errorf("password", "must be at most 65535 bytes")
	}
	return d
}

// parseURL never quotes the text, which may hold a password by mistake.
func parseURL(text string, section broker.Options) *url.URL {
	const example = "such as mqtt://127.0.0.1:1883 (or mqtts://, ws://, wss://)"
	ports := map[string]string{"mqtt": "1883", "mqtts": "8883", "ws": "80", "wss": "443"}
	u, err := url.Parse(text)
	switch {
	case text == "":
		section.Errorf("url", "is required, %s", example)
	case err != nil || u.Hostname() == "" || ports[u.Scheme] == "":
		section.Errorf("url", "must be a broker's address, %s", example)
	case u.User != nil:
		section.Errorf("url", "must not hold a login; use the keys username and password")
	case strings.HasPrefix(u.Scheme, "mqtt") && (len(u.Path) > 1 || u.RawQuery != ""):
		section.Errorf("url", "%s:// takes a host and a port, and nothing after them", u.Scheme)
	default:
		port := cmp.Or(u.Port(), ports[u.Scheme])
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			section.Errorf("url", "the port must be from 1 to 65535")
		}
		u.Host = net.JoinHostPort(u.Hostname(), port)
		return u
	}
	return &url.URL{}
}

const textRule = "must be UTF-8 without control characters, of at most 65535 bytes"

func validText(s string) bool {
	return len(s) <= math.MaxUint16 && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}
