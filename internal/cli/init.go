package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/fsutil"
	"github.com/taglift/taglift/pipeline"
)

type initCommand struct {
	Config   string `short:"c" env:"TAGLIFT_CONFIG" placeholder:"FILE" help:"The file to write. Default: ./gateway.yaml."`
	Site     string `placeholder:"ID" help:"This gateway's name, such as line1. Default: the machine's."`
	Base     string `placeholder:"URL" help:"A web address of your own to start every name with. Default: https://plant.example/SITE/."`
	Listen   string `default:"127.0.0.1:8080" placeholder:"ADDRESS" help:"Where the web UI is served; :8443 is on every network. Default: 127.0.0.1:8080."`
	StoreDir string `placeholder:"DIR" help:"Where data is kept. Default: data, beside the file."`
}

const firstConfig = `# Taglift's configuration. Edit it here or in the web UI, which keeps your comments.
version: 1

# Every name that is sent starts with the base, so choose it before data leaves the
# site. It need not answer on the web.
site:
  id: %q
  base: %q
%s
# Off loopback, such as at ":8443", the web UI uses HTTPS.
web:
  listen: %q

sources: {}
`

var notInSite = regexp.MustCompile(`[^a-z0-9]+`)

func (c *initCommand) Run(e *env) error {
	c.Config = cmp.Or(c.Config, localConfig)
	if _, err := os.Lstat(c.Config); err == nil {
		return fmt.Errorf("%s exists already, and was left as it is", c.Config)
	}
	machine, _ := os.Hostname() // There is a default for none.
	machine, _, _ = strings.Cut(strings.ToLower(machine), ".")
	site := cmp.Or(c.Site, strings.Trim(notInSite.ReplaceAllString(machine, "-"), "-"), "site1")
	var store string
	if c.StoreDir != "" {
		dir, err := filepath.Abs(c.StoreDir)
		if err != nil {
			return err
		}
		store = fmt.Sprintf("\nstore:\n  dir: %q\n", dir)
	}
	text := fmt.Sprintf(firstConfig, site, cmp.Or(c.Base, "https://plant.example/"+url.PathEscape(site)+"/"), store, c.Listen)
	loader := pipeline.Loader{Path: c.Config, Connectors: e.connectors, Log: slog.New(slog.DiscardHandler), Probe: true, Overlay: config.Overlay{filepath.Clean(c.Config): text}}
	if _, err := loader.Load(); err != nil {
		return usageError(fmt.Sprintf("nothing was written, as the file would have errors:\n%v", err))
	}
	if err := fsutil.WriteFile(c.Config, []byte(text), 0o640); err != nil {
		return err
	}
	// What root writes into the service's folder must be the service's to read.
	var folder syscall.Stat_t
	if os.Geteuid() == 0 && syscall.Stat(filepath.Dir(c.Config), &folder) == nil {
		if err := os.Chown(c.Config, int(folder.Uid), int(folder.Gid)); err != nil {
			return err
		}
	}
	run := os.Args[0] + " run"
	if c.Config != localConfig {
		run += " --config " + c.Config
	}
	fmt.Fprintf(e.stdout, "Wrote %s. Now start the gateway, and open the link that it prints:\n\n  %s\n", c.Config, run)
	return nil
}
