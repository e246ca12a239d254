package pipeline

import (
	"net"
	"os"
	"strings"

	"github.com/taglift/taglift/config"
)

// ProfileURL returns where the gateway serves a stream's profile, or "" if it
// serves nothing at a known address.
func (p *Plan) ProfileURL(stream string) string {
	origin := originOf(p.Config.Web)
	if origin == "" {
		return ""
	}
	return origin + "/api/v1/streams/" + stream + "/profile"
}

// originOf goes by the configuration and the machine's name alone, so that the
// result outlives a change of address.
func originOf(web config.Web) string {
	host, port, err := net.SplitHostPort(web.Listen)
	if err != nil || port == "0" {
		return ""
	}
	if len(web.Hosts) > 0 {
		host = web.Hosts[0]
	} else if host == "" || net.ParseIP(host).IsUnspecified() {
		if host, err = os.Hostname(); err != nil {
			return ""
		}
	}
	scheme := "http://"
	if web.Secure() {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(strings.ToLower(host), port)
}

// ProfileURL implements northbound.Profiled.
func (f *feed) ProfileURL() string {
	if plan := f.plan(); plan != f.profiled {
		f.profiled, f.profile = plan, plan.ProfileURL(f.Name())
	}
	return f.profile
}
