package config

import (
	"cmp"
	"os"
)

// checkClock settles "auto" for a service, which runs on a machine that keeps its
// own time. Elsewhere, as in a container or a virtual machine, the host may keep
// the clock right without telling the kernel.
func (c *Config) checkClock() {
	c.Clock = cmp.Or(c.Clock, "auto")
	c.Rest.checkChoice("clock", c.Clock, "auto", "ntp", "trusted")
	if c.Clock == "auto" && os.Getenv("NOTIFY_SOCKET") != "" {
		c.Clock = "ntp"
	}
}
