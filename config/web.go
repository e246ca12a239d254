package config

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// Web says where and how the gateway answers HTTP.
type Web struct {
	Listen string `yaml:"listen"` // "" for nowhere
	// Hosts are further names under which the pages and the API may be asked for.
	Hosts []string `yaml:"hosts"`
	HTTPS *bool    `yaml:"https"` // nil leaves it to Secure
	// Cert and Key are resolved paths of PEM files, or "" for a self-made certificate.
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// Secure reports whether the pages and the API need HTTPS. Unless the file says
// otherwise, they do with a given certificate or off loopback.
func (w Web) Secure() bool {
	if w.HTTPS != nil {
		return *w.HTTPS
	}
	host, _, _ := net.SplitHostPort(w.Listen)
	ip, _ := netip.ParseAddr(host)
	return w.Cert != "" || !ip.IsLoopback() && !strings.EqualFold(host, "localhost")
}

var validHost = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

func (c *Config) checkWeb() {
	w := &c.Web
	if w.Listen == "off" || w.Listen == "" {
		w.Listen = ""
		return
	}
	_, port, _ := net.SplitHostPort(w.Listen)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		c.Rest.Errorf("web.listen", `%q is not an address such as "127.0.0.1:8080", or off`, w.Listen)
	}
	for i, host := range w.Hosts {
		w.Hosts[i] = strings.ToLower(strings.TrimSuffix(host, "."))
		if !validHost.MatchString(w.Hosts[i]) && net.ParseIP(host) == nil {
			c.Rest.Errorf(fmt.Sprint("web.hosts.", i), "%q is not a name such as gateway.plant.example, with no scheme or port", host)
		}
	}
	switch {
	case w.Cert == "" && w.Key == "":
	case w.Cert == "" || w.Key == "":
		c.Rest.Errorf("web", "cert and key go together; leave both out for a self-made certificate")
	case !w.Secure():
		c.Rest.Errorf("web.cert", "has no use with https: false")
	default:
		w.Cert, w.Key = c.Rest.Path(w.Cert), c.Rest.Path(w.Key)
		if _, err := tls.LoadX509KeyPair(w.Cert, w.Key); err != nil {
			c.Rest.Errorf("web.cert", "%v", err)
		}
	}
}
