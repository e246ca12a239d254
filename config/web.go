package config

import (
	"net"
	"strconv"
)

// Web says where the gateway answers HTTP.
type Web struct {
	Listen string `yaml:"listen"` // "" for nowhere
}

func (c *Config) checkWeb() {
	if c.Web.Listen == "off" || c.Web.Listen == "" {
		c.Web.Listen = ""
		return
	}
	_, port, _ := net.SplitHostPort(c.Web.Listen)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		c.Rest.Errorf("web.listen", `%q is not an address such as "127.0.0.1:8080", or off`, c.Web.Listen)
	}
}
