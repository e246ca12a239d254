package appliance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/box"
)

// Settings take effect through files in /run, so a restart forgets what was not saved.
const (
	plantFile  = "/run/systemd/network/10-plant.network"
	uplinkFile = "/run/systemd/network/10-uplink.network"
	timeFile   = "/run/systemd/timesyncd.conf.d/servers.conf"
	proxyFile  = "/run/taglift-appliance/proxy.env"

	// The lower metric wins, so the default route is the uplink's. A port without settings has 1024.
	uplinkMetric, plantMetric = 100, 2000
)

// resolve checks settings, and returns them with each port's interface by name.
// Where none is named, the plant gets the first and the uplink the last.
func resolve(s box.Settings, links []box.Link) (box.Settings, box.Mistakes) {
	mistakes := s.Check()
	var all []string
	for _, link := range links {
		all = append(all, link.Name)
	}
	has := "; this box has " + cmp.Or(strings.Join(all, ", "), "none")
	free := slices.Clone(all)
	take := func(key string, port *box.Port, name string) *box.Port {
		if i := slices.Index(free, name); i >= 0 {
			free = slices.Delete(free, i, i+1)
		} else if slices.Contains(all, name) {
			mistakes.Addf(key+".interface", "%s cannot be both the plant's port and the uplink", name)
		} else {
			mistakes.Addf(key+".interface", "there is no port %q%s", name, has)
		}
		named := *port
		named.Interface = name
		return &named
	}
	roles := []struct {
		key  string
		port **box.Port
		pick func([]string) string
	}{{"plant", &s.Plant, slices.Min[[]string]}, {"uplink", &s.Uplink, slices.Max[[]string]}}
	for _, role := range roles {
		if port := *role.port; port != nil && port.Interface != "" {
			*role.port = take(role.key, port, nameOf(port.Interface, links))
		}
	}
	for _, role := range roles {
		switch port := *role.port; {
		case port == nil || port.Interface != "":
		case len(free) == 0:
			mistakes.Addf(role.key, "no port is left for it%s", has)
		default:
			*role.port = take(role.key, port, role.pick(free))
		}
	}
	return s, mistakes
}

func nameOf(nameOrMAC string, links []box.Link) string {
	if mac, err := net.ParseMAC(nameOrMAC); err == nil {
		if i := slices.IndexFunc(links, func(l box.Link) bool { return l.MAC == mac.String() }); i >= 0 {
			return links[i].Name
		}
	}
	return nameOrMAC
}

// networkFile returns a port's settings for systemd-networkd.
func networkFile(p *box.Port, metric int) string {
	if p == nil {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "[Match]\nName=%s\n\n[Network]\nMulticastDNS=yes\n", p.Interface)
	for _, server := range p.DNS {
		fmt.Fprintf(&b, "DNS=%s\n", server)
	}
	if p.DHCP() {
		fmt.Fprintf(&b, "DHCP=ipv4\nLinkLocalAddressing=yes\n\n[DHCPv4]\nClientIdentifier=mac\nUseHostname=no\nRouteMetric=%d\n", metric)
		fmt.Fprintf(&b, "\n[IPv6AcceptRA]\nRouteMetric=%d\n", metric)
		return b.String()
	}
	fmt.Fprintf(&b, "Address=%s\nIPv6AcceptRA=no\n", p.Address)
	route := fmt.Sprintf("\n[Route]\nGateway=%s\nMetric=%d\n", p.Gateway, metric)
	if p.Gateway != "" && len(p.Routes) == 0 {
		b.WriteString(route)
	}
	for _, network := range p.Routes {
		fmt.Fprintf(&b, "%sDestination=%s\n", route, network)
	}
	return b.String()
}

// applyNetwork puts all but the proxy in force, and disturbs only what changes.
func (m *Machine) applyNetwork(ctx context.Context, s box.Settings) error {
	var servers string
	if len(s.TimeServers) > 0 {
		servers = "[Time]\nNTP=" + strings.Join(s.TimeServers, " ") + "\n"
	}
	ports := map[string]string{plantFile: networkFile(s.Plant, plantMetric), uplinkFile: networkFile(s.Uplink, uplinkMetric)}
	return errors.Join(
		os.WriteFile(m.path("/proc/sys/kernel/hostname"), []byte(cmp.Or(s.Hostname, "taglift")), 0o644),
		m.configure(ctx, ports, 0o644, "try-reload-or-restart", "systemd-networkd.service"),
		m.configure(ctx, map[string]string{timeFile: servers}, 0o644, "try-restart", "systemd-timesyncd.service"))
}

// applyProxy restarts the gateway if its proxy changes. The plant is never behind the proxy.
func (m *Machine) applyProxy(ctx context.Context, s box.Settings) error {
	var env string
	if s.Proxy != "" {
		direct := append([]string{"localhost"}, s.NoProxy...)
		if s.Plant != nil && !s.Plant.DHCP() {
			direct = append(append(direct, s.Plant.Address), s.Plant.Routes...)
		}
		env = fmt.Sprintf("HTTP_PROXY='%s'\nHTTPS_PROXY='%[1]s'\nNO_PROXY='%s'\n", s.Proxy, strings.Join(direct, ","))
	}
	return m.configure(ctx, map[string]string{proxyFile: env}, 0o600, "try-restart", "taglift.service")
}

// configure gives files their texts, or removes them for "", and calls systemctl if any changed.
func (m *Machine) configure(ctx context.Context, files map[string]string, perm os.FileMode, systemctl ...string) (err error) {
	changed := false
	for path, text := range files {
		if m.read(path) == text {
			continue
		}
		if changed = true; text == "" {
			err = errors.Join(err, m.remove(path))
		} else {
			// The services that read these folders are not root.
			err = errors.Join(err, os.MkdirAll(filepath.Dir(m.path(path)), 0o755), m.write(path, text, perm))
		}
	}
	if !changed {
		return nil
	}
	return errors.Join(err, m.systemctl(ctx, systemctl...))
}
