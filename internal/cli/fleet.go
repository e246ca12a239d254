package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/suggest"
)

type fleetCommand struct {
	Init   fleetInitCommand   `cmd:"" help:"Start a fleet's folder, with a signing key."`
	Key    fleetKeyCommand    `cmd:"" help:"Print the public key that the boxes must trust."`
	Check  fleetCheckCommand  `cmd:"" help:"Check every site's configuration, with no network and no secrets."`
	Show   fleetShowCommand   `cmd:"" help:"Print a site's merged configuration, or another of its files."`
	Push   fleetPushCommand   `cmd:"" help:"Check, sign and roll out the folder: to the first sites, then to the rest."`
	Status fleetStatusCommand `cmd:"" help:"Show each site's version, health, backlog and last contact."`
	Retire fleetRetireCommand `cmd:"" help:"Remove a site from the server, and free its base."`
	Join   fleetJoinCommand   `cmd:"" help:"On a box: make it a member of a fleet."`
	Accept fleetAcceptCommand `cmd:"" help:"On a box: let the fleet's release replace what was edited here."`
}

// folderFlag is the flag of every command that works on a fleet's folder.
type folderFlag struct {
	Dir string `short:"d" default:"." env:"TAGLIFT_FLEET" placeholder:"DIR" help:"The fleet's folder. Default: this one."`
}

type keyFlag struct {
	folderFlag
	Key string `env:"TAGLIFT_FLEET_KEY" placeholder:"FILE" help:"The signing key. Default: signing.key in the fleet's folder."`
}

func (f keyFlag) keyPath() string { return cmp.Or(f.Key, filepath.Join(f.Dir, fleet.KeyFile)) }

// sayFaults prints mistakes in files as they are, for editors to read.
func sayFaults(e *env, err error) error {
	if faults, ok := errors.AsType[fleet.Faults](err); ok {
		fmt.Fprintln(e.stderr, faults)
		return errSaid
	}
	return err
}

func (f folderFlag) with(e *env, do func(*fleet.Folder) error) error {
	folder, err := fleet.Open(f.Dir)
	if err == nil {
		err = do(folder)
	}
	return sayFaults(e, err)
}

func (f folderFlag) withChecked(e *env, do func(*fleet.Checked) error) error {
	return f.with(e, func(folder *fleet.Folder) error {
		checked, err := folder.Check(e.ctx, e.connectors)
		if err != nil {
			return err
		}
		for _, warning := range checked.Warnings {
			fmt.Fprintln(e.stderr, warning)
		}
		fmt.Fprintf(e.stdout, "The fleet is valid: %s.\n", count(len(checked.Sites), "site"))
		return do(checked)
	})
}

type fleetInitCommand struct {
	folderFlag
	URL string `default:"nats://127.0.0.1:4222" placeholder:"URL" help:"The fleet's NATS server. Default: nats://127.0.0.1:4222."`
}

func (c *fleetInitCommand) Run(e *env) error {
	if err := fleet.Init(c.Dir, c.URL); err != nil {
		return err
	}
	key, err := fleet.PublicKey(filepath.Join(c.Dir, fleet.KeyFile))
	if err == nil {
		fmt.Fprintf(e.stdout, `Wrote fleet.yaml, shared/gateway.yaml, sites/site1.yaml and signing.key in %s.
Git ignores the key, so keep a copy somewhere safe. Edit the files and run `+"`gateway fleet push`"+`.
Then, on each box:

  gateway fleet join --url %s --key %s
`, c.Dir, c.URL, key)
	}
	return err
}

type fleetKeyCommand struct {
	keyFlag
	New bool `help:"Make the signing key first. It must not exist."`
}

func (c *fleetKeyCommand) Run(e *env) error {
	if c.New {
		if err := fleet.NewKey(c.keyPath()); err != nil {
			return err
		}
	}
	key, err := fleet.PublicKey(c.keyPath())
	if err == nil {
		fmt.Fprintln(e.stdout, key)
	}
	return err
}

type fleetCheckCommand struct{ folderFlag }

func (c *fleetCheckCommand) Run(e *env) error {
	return c.withChecked(e, func(*fleet.Checked) error { return nil })
}

type fleetShowCommand struct {
	folderFlag
	Site string `arg:"" help:"The site's ID."`
	File string `arg:"" default:"gateway.yaml" help:"Which of its files."`
}

func (c *fleetShowCommand) Run(e *env) error {
	return c.with(e, func(folder *fleet.Folder) error {
		files, err := folder.Show(c.Site)
		if err != nil {
			return err
		}
		data, ok := files[c.File]
		if !ok {
			return usageError(fmt.Sprintf("%s gets no file %q%s", c.Site, c.File, suggest.Hint(c.File, sortedKeys(files))))
		}
		_, err = e.stdout.Write(data)
		return err
	})
}

type fleetPushCommand struct {
	keyFlag
	First      []string      `placeholder:"SITE" help:"The sites that go first, in place of those in fleet.yaml."`
	Overwrite  []string      `placeholder:"SITE" help:"The sites at which the release may replace local edits."`
	Wait       time.Duration `default:"10m" help:"How long to wait for the first sites, and then for the rest."`
	MinVersion uint32        `placeholder:"N" help:"Number the release at least this, after the server has lost its buckets."`
}

func (c *fleetPushCommand) Run(e *env) error {
	return c.withChecked(e, func(checked *fleet.Checked) error {
		return checked.Push(e.ctx, fleet.PushOptions{
			Key: c.keyPath(), First: c.First, Overwrite: c.Overwrite, MinVersion: uint64(c.MinVersion), Wait: c.Wait, Progress: e.stdout,
		})
	})
}

type fleetRetireCommand struct {
	folderFlag
	Site string `arg:"" help:"The site's ID."`
}

func (c *fleetRetireCommand) Run(e *env) error {
	return c.with(e, func(folder *fleet.Folder) error {
		err := folder.Retire(e.ctx, c.Site)
		if err == nil {
			fmt.Fprintf(e.stdout, "Retired %s. Also remove its file from sites/, and its login from the server.\n", c.Site)
		}
		return err
	})
}

type fleetStatusCommand struct {
	folderFlag
	configFlag
	JSON bool `help:"Print everything as JSON."`
}

// Run asks with the folder's login, or on a box with the box's.
func (c *fleetStatusCommand) Run(e *env) error {
	_, noFolder := os.Stat(filepath.Join(c.Dir, "fleet.yaml"))
	if _, noBox := c.path(); noBox == nil && noFolder != nil && c.Dir == "." {
		box, err := c.box(e)
		if err != nil {
			return err
		}
		sites, err := box.Status(e.ctx)
		return c.print(e, sites, err)
	}
	return c.with(e, func(folder *fleet.Folder) error {
		sites, err := folder.Status(e.ctx)
		return c.print(e, sites, err)
	})
}

func (c *fleetStatusCommand) print(e *env, sites []fleet.Site, err error) error {
	if err != nil {
		return err
	} else if c.JSON {
		return printJSON(e.stdout, sites)
	}
	t := newTable(e.stdout, "SITE", "VERSION", "WANTED", "STATE", "HEALTH", "BACKLOG", "STALE", "CLOCK", "CERTIFICATE", "LAST CONTACT")
	for _, s := range sites {
		expiry := "-"
		if !s.CertificateExpiry.IsZero() {
			expiry = s.CertificateExpiry.Format(time.DateOnly)
		}
		if s.LastContact.IsZero() {
			t.row(s.ID, "-", s.Wanted, s.State, s.Health, "-", "-", "-", "-", "never")
		} else {
			t.row(s.ID, s.Version, s.Wanted, s.State, s.Health, s.Backlog, s.StaleTags, span(s.ClockOffset), expiry, span(s.Silence.Round(time.Second))+" ago")
		}
	}
	err = t.flush()
	gap := "\n"
	for _, s := range sites {
		for _, note := range s.Notes {
			fmt.Fprintf(e.stdout, "%s%s: %s\n", gap, s.ID, plain(note))
			gap = ""
		}
	}
	return err
}
