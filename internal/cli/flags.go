package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/control"
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
)

const (
	localConfig  = "gateway.yaml"
	systemConfig = "/etc/taglift/gateway.yaml"
)

// configFlag is the flag of every command that needs the configuration.
type configFlag struct {
	Config string `short:"c" env:"TAGLIFT_CONFIG" placeholder:"FILE" help:"The configuration. Default: ./gateway.yaml, else /etc/taglift/gateway.yaml."`
}

func (f configFlag) path() (string, error) {
	if f.Config != "" {
		return f.Config, nil
	}
	for _, path := range []string{localConfig, systemConfig} {
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			return path, nil
		}
	}
	return "", usageError("there is no " + localConfig + " here or in /etc/taglift; name one with --config, make one with `gateway init`, or try `gateway demo`")
}

// load prints what is wrong with the configuration as it is, for editors to read.
func (f configFlag) load(e *env, log *slog.Logger, probe bool) (pipeline.Loader, *pipeline.Plan, error) {
	path, err := f.path()
	loader := pipeline.Loader{Path: path, Connectors: e.connectors, Log: log, Probe: probe}
	if err != nil {
		return loader, nil, err
	}
	plan, err := loader.Load()
	if err != nil {
		fmt.Fprintln(e.stderr, err)
		return loader, nil, errSaid
	}
	if plan.Config.Central != nil {
		return loader, nil, errWorker
	}
	if probe {
		err = becomeOwner(plan.Config.Store.Dir)
	}
	return loader, plan, err
}

// probe returns one source of the configuration, made only to be looked at.
func (f configFlag) probe(e *env, name string) (southbound.Source, error) {
	_, plan, err := f.load(e, e.quiet, true)
	if err != nil {
		return nil, err
	}
	if source := plan.Source(name); source != nil {
		return source, nil
	}
	return nil, usageError(fmt.Sprintf("there is no source %q%s", name, suggest.Hint(name, sortedKeys(plan.Config.Sources))))
}

// storeDir overlooks errors elsewhere in the file, so that a running gateway can
// be reached while its configuration is half edited, or without its secrets.
func (f configFlag) storeDir(e *env) (string, error) {
	path, err := f.path()
	if err != nil {
		return "", err
	}
	var report config.Report
	if c := config.Load(path, &report); c != nil {
		return c.Store.Dir, nil
	}
	dir := config.Parse(path, "{}", new(config.Report)).Path(config.DefaultStoreDir())
	if client, err := control.Dial(e.ctx, dir); err == nil { // The file is not YAML, but a gateway runs at the usual place.
		return dir, client.Close()
	}
	fmt.Fprintln(e.stderr, report.Err())
	return "", errSaid
}

// dial reaches the running gateway, or returns pipeline.ErrNotRunning.
func (f configFlag) dial(e *env) (*control.Client, error) {
	dir, err := f.storeDir(e)
	if err != nil {
		return nil, err
	}
	return control.Dial(e.ctx, dir)
}

// withGateway calls do with the running gateway, or else with its store opened
// for the occasion.
func (f configFlag) withGateway(e *env, do func(*control.Client) error) error {
	client, err := f.dial(e)
	if errors.Is(err, pipeline.ErrNotRunning) {
		client, err = f.openStopped(e)
	}
	if err != nil {
		return err
	}
	return errors.Join(do(client), client.Close())
}

func (f configFlag) openStopped(e *env) (*control.Client, error) {
	loader, plan, err := f.load(e, e.quiet, true)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(plan.Config.Store.Dir); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("no gateway is running, and none has made a store in %s", plan.Config.Store.Dir)
	}
	g, err := pipeline.Open(plan, e.quiet)
	if err != nil {
		return nil, err
	}
	return control.Local(g, loader), nil
}

// moment is a time on the command line.
type moment struct{ time.Time }

// UnmarshalText takes RFC 3339, a date and time in the local zone, or a duration
// that means that long ago.
func (m *moment) UnmarshalText(text []byte) (err error) {
	if ago, err := quantity.ParseDuration(string(text)); err == nil {
		m.Time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if m.Time, err = time.ParseInLocation(layout, string(text), time.Local); err == nil {
			return nil
		}
	}
	return fmt.Errorf(`%q is not a time such as 2026-01-31T08:00:00Z or "2026-01-31 08:00", or how long ago, such as 2h`, text)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
