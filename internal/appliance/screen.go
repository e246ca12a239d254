package appliance

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/taglift/taglift/internal/box"
)

// gatewayProcesses is read instead of asking systemctl, which would be started for ever by each console.
const gatewayProcesses = "/sys/fs/cgroup/system.slice/taglift.service/cgroup.procs"

// screen returns what the console shows.
func (c *console) screen(ctx context.Context) string {
	status, err := c.box.Status(ctx)
	if err != nil {
		status.Links, status.Problems = c.Links(), []string{"The box's own service does not answer yet."}
	} else if now := fmt.Sprint(c.entranceStamp(), status.Links); now != c.asked {
		c.asked = now
		c.entrance, c.entranceErr = c.Machine.entrance(ctx)
	}
	if c.entranceErr != nil {
		status.Problems = append(status.Problems, c.entranceErr.Error())
	}

	var b strings.Builder
	row := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&b, "  %-20s %s\n", name, text)
		}
	}
	fmt.Fprintf(&b, "\n\nTaglift %s on %s\n\n", c.osRelease("IMAGE_VERSION"), cmp.Or(status.Settings.Hostname, "taglift"))
	for _, link := range c.entrance.Links {
		link, _, _ = strings.Cut(link, "#")
		row("Web UI", strings.Replace(link, ":443/", "/", 1))
	}
	row("Set-up code", c.entrance.Code)
	if sum := c.entrance.Fingerprint; sum != "" {
		row("Certificate SHA-256", sum[:len(sum)/2])
		row("", strings.TrimPrefix(sum[len(sum)/2:], ":"))
	}
	for _, link := range status.Links {
		row(link.Name+roleOf(link, status.Settings), link.MAC+"  "+describeLink(link))
	}
	if c.read(gatewayProcesses) == "" {
		row("Gateway", "not running; if that lasts, see the log")
	}
	if status.Update.Version != "" {
		row("Update", DescribeUpdate(status.Update))
	}
	for _, problem := range status.Problems {
		fmt.Fprintf(&b, "\n! %s\n", problem)
	}
	b.WriteString("\n")
	for _, choice := range c.choices() {
		fmt.Fprintf(&b, "  %s  %s\n", choice.key, choice.title)
	}
	return b.String() + "\nChoose a number: "
}

func roleOf(link box.Link, s box.Settings) string {
	switch {
	case s.Plant != nil && s.Plant.Interface == link.Name:
		return " (plant)"
	case s.Uplink != nil && s.Uplink.Interface == link.Name:
		return " (uplink)"
	}
	return ""
}

func describeLink(link box.Link) string {
	if !link.Connected {
		return "no cable"
	}
	var addresses []string
	for _, address := range link.Addresses {
		// Every port has a link-local IPv6 address, which browsers do not take.
		if prefix, _ := netip.ParsePrefix(address); prefix.Addr().Is4() || !prefix.Addr().IsLinkLocalUnicast() {
			addresses = append(addresses, address)
		}
	}
	return cmp.Or(strings.Join(addresses, " "), "waiting for an address")
}

// DescribeUpdate says how far an update has come.
func DescribeUpdate(u box.Update) string {
	switch u.State {
	case box.Installing:
		return "an update is being installed"
	case box.Installed:
		return u.Version + " is installed, and will be tried at the next start"
	case box.OnTrial:
		return u.Version + " is on trial"
	case box.Confirmed:
		return u.Version + " is confirmed"
	case box.RolledBack:
		return u.Version + " did not prove itself, and was rolled back"
	}
	return "none"
}
