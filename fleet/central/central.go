// Package central runs derived streams over many sites' readings, on several
// machines. Sites send to JetStream through Sink, and each Worker takes a share of
// the partitions.
//
// A partition's results depend only on its input, so any worker can compute them
// again from its checkpoint. JetStream decides the rest: a key's expiry who is
// alive, a compare-and-set who owns a partition (claim.go), and an expected
// sequence number whose results are stored (output.go).
package central

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
)

const maxPartitions = 64

// place says where a tier is. Sinks and workers share these keys.
type place struct {
	brokernats.Options
	Name   string `yaml:"name"`
	Domain string `yaml:"domain"`
}

// options are the keys under `central`.
type options struct {
	place
	PartitionBy     string         `yaml:"partition_by"`
	Partitions      int            `yaml:"partitions"` // of each site
	Format          message.Format `yaml:"format"`
	CheckpointEvery time.Duration  `yaml:"checkpoint_every"`
	// These apply only to what has to be created.
	Replicas int           `yaml:"replicas"`
	MaxAge   time.Duration `yaml:"max_age"`
	Lease    time.Duration `yaml:"lease"`
}

// Tier is a worker's configuration, checked in full.
type Tier struct {
	// Plan has the derived streams. Its Warnings include the tier's.
	Plan *pipeline.Plan

	options options
	dialer  *brokernats.Dialer
	log     *slog.Logger
}

// Load reads a file that has the key `central`, without using the network. The error
// lists what is wrong, one "FILE:LINE: cause" a line.
func Load(loader pipeline.Loader) (*Tier, error) {
	plan, err := loader.Load()
	if err != nil {
		return nil, err
	}
	var report config.Report
	c := loader.Overlay.Load(loader.Path, &report) // again, for a report of its own
	if c == nil || c.Central == nil {
		return nil, cmp.Or(report.Err(), errors.New(loader.Path+": the key central is missing; only a restart turns a worker into a gateway"))
	}
	t := &Tier{Plan: plan, log: loader.Log, options: options{
		PartitionBy: "site", Partitions: 8, CheckpointEvery: time.Minute, Replicas: 1, MaxAge: 7 * 24 * time.Hour, Lease: 15 * time.Second,
	}}
	c.Central.Options.Decode(&t.options)
	t.dialer = t.options.check(c.Central.Options, "taglift worker")
	t.options.checkRanges(c.Central.Options)
	if t.options.PartitionBy == "asset" {
		checkAssetsApart(c, plan)
	}
	if len(c.Streams) == 0 {
		c.Rest.Errorf("streams", "a worker needs at least one stream to compute")
	}
	plan.Warnings = append(plan.Warnings, report.Warnings()...)
	return t, report.Err()
}

// MayReplace says why a worker that runs on old cannot be reloaded with t, or returns nil.
func (t *Tier) MayReplace(old *Tier) error {
	if o := &old.options; t.options.Name == o.Name && t.options.Partitions != o.Partitions {
		return errors.New("central: a tier's partitioning cannot change; give the new one another name")
	}
	if a, b := t.Plan.Config, old.Plan.Config; a.Web.Listen != b.Web.Listen || a.Store.Dir != b.Store.Dir {
		return errors.New("web.listen and store.dir can only be changed by a restart")
	}
	return nil
}

func (o *options) checkRanges(at *config.Section) {
	switch o.PartitionBy {
	case "site":
		if o.Partitions = 1; at.Has("partitions") {
			at.Errorf("partitions", "goes with `partition_by: asset`, as otherwise each site is one partition")
		}
	case "asset":
		if o.Partitions < 2 || o.Partitions > maxPartitions {
			at.Errorf("partitions", "must be from 2 to %d; it counts those of one site", maxPartitions)
		}
	default:
		at.Errorf("partition_by", "unknown value %q%s", o.PartitionBy, suggest.Hint(o.PartitionBy, []string{"site", "asset"}))
	}
	if o.Replicas < 1 || o.Replicas > 5 {
		at.Errorf("replicas", "must be from 1 to 5")
	}
	if o.Lease < time.Second || o.Lease > 10*time.Minute {
		at.Errorf("lease", "must be from 1s to 10m")
	}
	if o.CheckpointEvery < 100*time.Millisecond || o.CheckpointEvery > 30*time.Minute {
		at.Errorf("checkpoint_every", "must be from 100ms to 30m")
	}
	if o.MaxAge < time.Hour {
		at.Errorf("max_age", "must be at least 1h")
	}
}

// checkAssetsApart looks for streams that need more than one partition holds.
func checkAssetsApart(c *config.Config, plan *pipeline.Plan) {
	for name, s := range c.Streams {
		switch d := plan.Stream(name); {
		case d == nil:
		case d.MixesAssets():
			s.Options.Errorf("group_by", "brings several assets together, which `partition_by: asset` keeps apart; add asset here, or partition by site")
		case d.NeedsMaterial():
			s.Options.Warnf("", "with `partition_by: asset` it sees only one partition's assets at a time, so it must not join or sum up across assets")
		}
	}
}
