package https

import (
	"net"
	"os"
	"slices"
	"strings"

	"github.com/taglift/taglift/config"
)

// Names returns the names under which the gateway answers, in lower case.
func Names(web config.Web) []string {
	names := append([]string{"localhost"}, web.Hosts...)
	if host, _, _ := net.SplitHostPort(web.Listen); host != "" && net.ParseIP(host) == nil {
		names = append(names, strings.ToLower(host))
	}
	if machine, _ := os.Hostname(); machine != "" {
		machine = strings.ToLower(machine)
		short, _, _ := strings.Cut(machine, ".")
		names = append(names, machine, short, short+".local")
	}
	return names
}

// Addresses returns at least one host at which a listener is reached: its own, or
// for a wildcard those of the machine's networks, IPv4 first.
func Addresses(listen string) []string {
	host, _, _ := net.SplitHostPort(listen)
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return []string{host}
	}
	var v4, v6 []string
	networks, _ := net.InterfaceAddrs() // Loopback is left.
	for _, network := range networks {
		switch n, ok := network.(*net.IPNet); {
		case !ok || n.IP.IsLoopback():
		case n.IP.To4() != nil:
			v4 = append(v4, n.IP.String())
		case n.IP.IsGlobalUnicast():
			v6 = append(v6, n.IP.String())
		}
	}
	if len(v4)+len(v6) == 0 {
		return []string{"127.0.0.1"}
	}
	return slices.Concat(v4, v6)
}
