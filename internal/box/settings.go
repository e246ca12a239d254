package box

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// maxItems bounds each list in the settings.
const maxItems = 32

// Settings are how a box is on the network. The zero value is DHCP on every port.
type Settings struct {
	Hostname    string   `json:"hostname,omitempty" yaml:"hostname,omitempty"`
	Plant       *Port    `json:"plant,omitempty" yaml:"plant,omitempty"`
	Uplink      *Port    `json:"uplink,omitempty" yaml:"uplink,omitempty"`
	TimeServers []string `json:"time_servers,omitempty" yaml:"time_servers,omitempty"`
	Proxy       string   `json:"proxy,omitempty" yaml:"proxy,omitempty"`
	NoProxy     []string `json:"no_proxy,omitempty" yaml:"no_proxy,omitempty"`
}

// Port is how one Ethernet port is set up.
type Port struct {
	// Interface is a name or a MAC address. Left empty, the box chooses.
	Interface string `json:"interface,omitempty" yaml:"interface,omitempty"`
	// Address has a prefix length. Empty and "dhcp" are the same.
	Address string   `json:"address,omitempty" yaml:"address,omitempty"`
	Gateway string   `json:"gateway,omitempty" yaml:"gateway,omitempty"`
	DNS     []string `json:"dns,omitempty" yaml:"dns,omitempty"`
	// Routes are the networks behind the gateway. With none, all are.
	Routes []string `json:"routes,omitempty" yaml:"routes,omitempty"`
}

// DHCP reports whether the port asks for its address.
func (p *Port) DHCP() bool { return p.Address == "" || strings.EqualFold(p.Address, "dhcp") }

// Mistake is what is wrong with one key, such as "plant.address".
type Mistake struct{ Key, Text string }

// Mistakes is the error of settings that were refused.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, mistake := range m {
		lines[i] = mistake.Key + ": " + mistake.Text
	}
	return strings.Join(lines, "\n")
}

// Addf adds a mistake.
func (m *Mistakes) Addf(key, format string, args ...any) {
	*m = append(*m, Mistake{key, fmt.Sprintf(format, args...)})
}

// These also keep line ends and quotes out of the system's files.
var (
	validHostname = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?$`)
	validDomain   = regexp.MustCompile(`^\.?[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	validProxy    = regexp.MustCompile(`^[A-Za-z0-9%:/@\[\]._~!$&()*+,;=-]+$`)
)

// Check returns what is wrong with the settings on any box.
func (s Settings) Check() (m Mistakes) {
	if s.Hostname != "" && !validHostname.MatchString(s.Hostname) {
		m.Addf("hostname", `%q must be 1 to 63 ASCII letters, digits and "-", such as line1-gateway`, s.Hostname)
	}
	plant, uplink := s.Plant.check("plant", &m), s.Uplink.check("uplink", &m)
	if plant.Overlaps(uplink) {
		m.Addf("uplink.address", "%s overlaps the plant's network %s, so the box could not tell which port to use", uplink, plant.Masked())
	}
	checkList(&m, "time_servers", s.TimeServers, "a host's name or address", isHost)
	checkList(&m, "no_proxy", s.NoProxy, "a host, a domain or a network", func(s string) bool { return isHost(s) || isNetwork(s) })
	if s.Proxy != "" {
		u, err := url.Parse(s.Proxy)
		if err != nil || !validProxy.MatchString(s.Proxy) || len(s.Proxy) > 1000 || !slices.Contains([]string{"http", "https", "socks5"}, u.Scheme) ||
			u.Hostname() == "" || strings.Trim(u.Path, "/") != "" {
			// It may hold a password, so it is not repeated.
			m.Addf("proxy", "must be like http://proxy.example:3128 or http://user:password@proxy.example:3128; percent-encode a password's punctuation")
		}
	}
	return m
}

// check returns the port's fixed address, if it has a good one.
func (p *Port) check(key string, m *Mistakes) netip.Prefix {
	if p == nil {
		return netip.Prefix{}
	}
	checkList(m, key+".dns", p.DNS, "an IP address", isAddress)
	checkList(m, key+".routes", p.Routes, "a network such as 10.20.0.0/16", isNetwork)
	if len(p.Routes) > 0 && p.Gateway == "" {
		m.Addf(key+".routes", "needs a gateway to reach them through")
	}
	if p.DHCP() {
		if p.Gateway != "" {
			m.Addf(key+".gateway", "needs a fixed address; DHCP names its own gateway")
		}
		return netip.Prefix{}
	}
	prefix, err := netip.ParsePrefix(p.Address)
	switch {
	case isAddress(p.Address):
		m.Addf(key+".address", "lacks the size of its network: for the mask 255.255.255.0, write %s/24", p.Address)
	case err != nil || prefix.Bits() == 0:
		m.Addf(key+".address", "%q is neither dhcp nor an address such as 192.168.10.2/24", p.Address)
	case !isHostOf(prefix, prefix.Addr()):
		m.Addf(key+".address", "%s cannot be a device's own address", p.Address)
	default:
		if gateway, _ := netip.ParseAddr(p.Gateway); p.Gateway != "" && (!isHostOf(prefix, gateway) || gateway == prefix.Addr()) {
			m.Addf(key+".gateway", "%q is not another device's address in %s", p.Gateway, prefix.Masked())
		}
		return prefix
	}
	return netip.Prefix{}
}

func checkList(m *Mistakes, key string, items []string, what string, ok func(string) bool) {
	if len(items) > maxItems {
		m.Addf(key, "has more than %d items", maxItems)
		return
	}
	for i, item := range items {
		if !ok(item) {
			m.Addf(fmt.Sprint(key, ".", i), "%q is not %s", item, what)
		}
	}
}

func isAddress(s string) bool {
	addr, err := netip.ParseAddr(s)
	return err == nil && addr.Zone() == ""
}

func isHost(s string) bool {
	return isAddress(s) || validDomain.MatchString(s) && len(strings.TrimPrefix(s, ".")) <= 253
}

func isNetwork(s string) bool {
	prefix, err := netip.ParsePrefix(s)
	return err == nil && prefix == prefix.Masked()
}

// isHostOf leaves out a network's own address and its broadcast address.
func isHostOf(network netip.Prefix, addr netip.Addr) bool {
	if !network.Contains(addr) || !addr.IsGlobalUnicast() && !addr.IsLinkLocalUnicast() {
		return false
	}
	return !addr.Is4() || network.Bits() > 30 || network.Contains(addr.Prev()) && network.Contains(addr.Next())
}

// Redacted returns the settings without the proxy's password.
func (s Settings) Redacted() Settings {
	if u, err := url.Parse(s.Proxy); err == nil {
		s.Proxy = u.Redacted()
	}
	return s
}
