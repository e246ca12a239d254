package cli

import (
	"fmt"
	"time"

	"github.com/taglift/taglift/southbound"
)

type trustCommand struct {
	configFlag
	Source      string `arg:"" optional:"" help:"A source of the configuration. Default: all."`
	Fingerprint string `arg:"" optional:"" help:"The SHA-256 fingerprint to approve. Without one, the certificates are listed."`
	Remove      bool   `help:"Withdraw the approval instead."`
}

func (c *trustCommand) Run(e *env) error {
	if c.Fingerprint == "" && c.Remove {
		return usageError("--remove needs a source and a fingerprint")
	}
	trusters, err := c.trusters(e)
	if err != nil {
		return err
	}
	if c.Fingerprint == "" {
		return listCertificates(e, trusters)
	}
	if err := trusters[c.Source].Trust(c.Fingerprint, !c.Remove); err != nil {
		return err
	}
	if c.Remove {
		fmt.Fprintln(e.stdout, "Withdrawn. The server is refused from its next connection on.")
	} else {
		fmt.Fprintln(e.stdout, "Approved. A running gateway connects within a few seconds.")
	}
	return nil
}

func (c *trustCommand) trusters(e *env) (map[string]southbound.Truster, error) {
	_, plan, err := c.load(e, e.quiet, true)
	if err != nil {
		return nil, err
	}
	trusters := map[string]southbound.Truster{}
	for name := range plan.Config.Sources {
		if t, ok := plan.Source(name).(southbound.Truster); ok && (c.Source == "" || c.Source == name) {
			trusters[name] = t
		}
	}
	switch {
	case len(trusters) > 0:
		return trusters, nil
	case c.Source == "":
		return nil, usageError("the configuration has no source with a trust list, as OPC UA sources have")
	}
	return nil, usageError(fmt.Sprintf("there is no source %q with a trust list", c.Source))
}

func listCertificates(e *env, trusters map[string]southbound.Truster) error {
	t := newTable(e.stdout, "SOURCE", "STATE", "FINGERPRINT", "EXPIRES", "SUBJECT", "FILE")
	for _, name := range sortedKeys(trusters) {
		certificates, err := trusters[name].Certificates()
		if err != nil {
			return fmt.Errorf("source %s: %w", name, err)
		}
		for _, c := range certificates {
			t.row(name, c.State, c.Fingerprint, c.Expires.Format(time.DateOnly), c.Subject, c.File)
		}
	}
	return t.flush()
}
