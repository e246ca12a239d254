package cli

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet/central"
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/pipeline"
)

const errWorker = usageError("this file is a worker's, which has no store and no pages; it takes only check, run, reload and status")

// tier returns nil unless the configuration is that of a worker of the central tier.
func (f configFlag) tier(e *env, log *slog.Logger) (loader pipeline.Loader, tier *central.Tier, err error) {
	path, err := f.path()
	if err != nil {
		return loader, nil, err
	}
	if c := config.Load(path, new(config.Report)); c == nil || c.Central == nil {
		return loader, nil, nil
	}
	loader = pipeline.Loader{Path: path, Connectors: e.connectors, Log: log}
	if tier, err = central.Load(loader); err != nil {
		fmt.Fprintln(e.stderr, err)
		return loader, nil, errSaid
	}
	return loader, tier, nil
}

func (c *checkCommand) checkTier(e *env, path string, tier *central.Tier) error {
	for _, warning := range tier.Plan.Warnings {
		fmt.Fprintln(e.stderr, warning)
	}
	fmt.Fprintf(e.stdout, "%s is valid: a worker with %s\n", path, count(len(tier.Plan.Config.Streams), "derived stream"))
	if !c.Connect {
		return nil
	}
	s, err := tier.Status(e.ctx)
	if err == nil {
		fmt.Fprintf(e.stdout, "central: ok: %s, %s\n", count(len(s.Workers), "worker"), count(len(s.Partitions), "partition"))
	}
	return err
}

func (c *statusCommand) showTier(e *env, tier *central.Tier) error {
	s, err := tier.Status(e.ctx)
	if err != nil {
		return err
	} else if c.JSON {
		return printJSON(e.stdout, s)
	}
	printTier(e.stdout, &s)
	printProblems(e.stdout, s.Problems())
	return nil
}

func printTier(w io.Writer, s *central.Status) {
	t := newTable(w, "WORKER", "PARTITIONS", "WAITING", "READINGS", "STREAMS")
	for _, worker := range s.Workers {
		t.row(worker.Name, worker.Partitions, worker.Waiting, worker.Readings, worker.Streams)
	}
	_ = t.flush()
	if len(s.Partitions) == 0 {
		fmt.Fprintln(w, "\nNo site has sent anything. Give each a sink of the type central.")
		return
	}
	fmt.Fprintln(w, "\nAs of each partition's last checkpoint:")
	t = newTable(w, "SITE", "PART", "WORKER", "THROUGH", "BEHIND", "READINGS", "RESULTS", "LATE", "FAULTS", "CHECKPOINT")
	for _, p := range s.Partitions {
		t.row(p.Site, p.Number, cmp.Or(p.Owner, "-"), stamp(p.Through), span(p.Behind), p.Readings, p.Results, p.Late, p.Faults,
			quantity.Size(int64(p.CheckpointSize)))
	}
	_ = t.flush()
}
