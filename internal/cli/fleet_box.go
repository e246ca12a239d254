package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/daemon"
	"github.com/taglift/taglift/internal/fsutil"
	"github.com/taglift/taglift/internal/secret"
	"github.com/taglift/taglift/internal/textfile"
	"github.com/taglift/taglift/pipeline"
)

// box overlooks errors in the configuration, as long as it has a site.
func (f configFlag) box(e *env) (fleet.Box, error) {
	path, err := f.path()
	if err != nil {
		return fleet.Box{}, err
	}
	var report config.Report
	if c := config.Load(path, &report); c != nil && c.Site.ID != "" {
		return fleet.Box{Config: path, Site: c.Site.ID}, nil
	}
	fmt.Fprintln(e.stderr, report.Err())
	return fleet.Box{}, errSaid
}

func (f configFlag) checkMembership(e *env) error {
	box, err := f.box(e)
	if err != nil {
		return err
	}
	return sayFaults(e, box.Check())
}

// recoverTrial comes before loading, as the release may be what stopped the gateway.
func (f configFlag) recoverTrial(e *env) {
	path, _ := f.path() // Loading says if there is none.
	err := fleet.Recover(path, func() bool {
		if client, err := f.dial(e); err == nil {
			client.Close()
			return true
		}
		e.log.Warn("the gateway stopped while the fleet's release was on trial; going back to the earlier files")
		return false
	})
	if err != nil {
		e.log.Error("cannot take back the fleet's release that was on trial", "error", err)
	}
}

func followFleet(loader pipeline.Loader) daemon.Companion {
	return func(ctx context.Context, g *pipeline.Gateway) {
		if g != nil {
			fleet.Follow(ctx, g, loader, version())
		}
	}
}

func (v *statusView) printFleet() {
	if f := v.Fleet; f != nil && f.Name != "" {
		release := fmt.Sprint("release ", f.Version)
		if f.Version == 0 {
			release = "no release yet"
		}
		if f.Trying != 0 {
			release += fmt.Sprintf(", and %d is on trial", f.Trying)
		}
		fmt.Fprintf(v.w, "Fleet %s: %s.\n", f.Name, release)
	}
}

type fleetJoinCommand struct {
	configFlag
	URL         []string `xor:"url" required:"" placeholder:"URL" help:"The fleet's NATS server, or those of its cluster."`
	Key         []string `xor:"key" required:"" placeholder:"KEY" help:"A public key to trust, as 'gateway fleet key' prints it."`
	Fleet       string   `placeholder:"NAME" help:"The fleet's name. Default: taglift."`
	Username    string   `placeholder:"NAME" help:"The box's login."`
	Password    string   `placeholder:"REFERENCE" help:"Where its password is, as '$${file:PATH}' or '$${NAME}'."`
	Credentials string   `placeholder:"FILE" help:"A file with the box's NATS JWT and seed."`
	CA          string   `name:"ca" placeholder:"FILE" help:"The authority that signed the server's certificate."`
	Restored    bool     `xor:"url,key" required:"" help:"Put the membership of a restored backup in force."`
}

const firstMembership = `# This box's fleet. No release changes this file; reload after editing it.
version: 1
heartbeat: 1m
trial: 1m
`

func (c *fleetJoinCommand) Run(e *env) error {
	box, err := c.box(e)
	if err != nil {
		return err
	}
	dir := filepath.Dir(box.Config)
	if err := becomeOwner(dir); err != nil {
		return err
	}
	path, restored := filepath.Join(dir, fleet.MembershipFile), filepath.Join(dir, fleet.RestoredFile)
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already, and was left as it is; edit or remove it, and reload", path)
	}
	text, err := c.membership(restored)
	if err != nil {
		return err
	}
	if err := box.CheckText(text); err != nil {
		return fmt.Errorf("nothing was written, as the file would have errors:\n%w", err)
	}
	if err := fsutil.WriteFile(path, []byte(text), 0o600); err != nil {
		return err
	}
	fmt.Fprintf(e.stdout, "Wrote %s, for the site %s:\n\n", path, box.Site)
	for line := range strings.Lines(secret.HideText(text)) {
		fmt.Fprintln(e.stdout, " ", plain(strings.TrimSuffix(line, "\n")))
	}
	fmt.Fprintln(e.stdout)
	if c.Restored {
		fmt.Fprintln(e.stdout, "Check that the server and the keys are your fleet's, and then restart the gateway.")
		return os.Remove(restored)
	}
	err = (&reloadCommand{c.configFlag}).Run(e)
	if errors.Is(err, pipeline.ErrNotRunning) {
		fmt.Fprintln(e.stdout, "The gateway joins when it starts.")
		return nil
	}
	return err
}

func (c *fleetJoinCommand) membership(restored string) (text string, err error) {
	if c.Restored {
		if text, err = textfile.Read(restored, 1<<20); err != nil {
			return "", fmt.Errorf("%s: %w; restore a backup of a box that was in a fleet, and apply it", restored, err)
		} else if strings.Contains(text, secret.Mask) {
			return "", fmt.Errorf("the backup was without its secrets; write them in place of %s in %s", secret.Mask, restored)
		}
		return text, nil
	}
	text = firstMembership
	for _, setting := range []struct {
		key   string
		value any
	}{
		{"fleet", c.Fleet}, {"url", c.URL}, {"username", c.Username}, {"password", c.Password},
		{"credentials", c.Credentials}, {"tls.ca", c.CA}, {"keys", c.Key},
	} {
		if setting.value != "" && err == nil {
			text, err = config.Set(text, setting.value, strings.Split(setting.key, ".")...)
		}
	}
	return text, err
}

type fleetAcceptCommand struct{ configFlag }

func (c *fleetAcceptCommand) Run(e *env) error {
	client, err := c.dial(e)
	if err != nil {
		return err
	}
	defer client.Close()
	names, err := client.AcceptRelease(e.ctx)
	if err == nil {
		fmt.Fprintf(e.stdout, "The fleet's release now replaces %s. `gateway status` shows how its trial goes.\n", plain(strings.Join(names, ", ")))
	}
	return err
}
