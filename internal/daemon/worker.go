package daemon

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/taglift/taglift/fleet/central"
	"github.com/taglift/taglift/internal/control"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web"
)

// RunWorker runs a worker of the central tier until ctx ends. A reload that is
// accepted has it hand its partitions back, and starts another.
func RunWorker[T any](ctx context.Context, loader pipeline.Loader, tier *central.Tier, reload <-chan T) {
	log, c := loader.Log, tier.Plan.Config
	var current atomic.Pointer[central.Tier]
	current.Store(tier)
	var worker atomic.Pointer[central.Worker]
	worker.Store(tier.NewWorker())
	status := func() central.WorkerStatus { return worker.Load().Status() }
	reloaded := make(chan *central.Tier)
	load := func(ctx context.Context) error {
		next, err := central.Load(loader)
		if err == nil {
			err = next.MayReplace(current.Load())
		}
		if err != nil {
			log.Error("the changed configuration is refused; the old one runs on", "error", err)
			return err
		}
		select {
		case reloaded <- next:
		case <-ctx.Done():
		}
		return ctx.Err()
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	if c.Web.Listen != "" {
		helpers.Go(func() {
			serve(ctx, log.With("for", "health"), web.WorkerHealth(status), func() (net.Listener, error) { return net.Listen("tcp", c.Web.Listen) }, func() {})
		})
	}
	helpers.Go(func() {
		serve(ctx, log.With("for", "commands"), control.WorkerHandler(load), func() (net.Listener, error) {
			_ = os.MkdirAll(c.Store.Dir, 0o750) // Listen says what is wrong.
			return control.Listen(c.Store.Dir)
		}, func() {})
	})
	helpers.Go(func() {
		attend(ctx, log, func() (string, error) {
			s := status()
			return fmt.Sprintf("Worker %s. Partitions: %d. Problems: %d.", s.Name, s.Partitions, len(s.Problems)), nil
		})
		notify(log, systemd.SdNotifyStopping)
	})
	helpers.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-reload:
				_ = load(ctx) // It logs a refusal.
			case <-ctx.Done():
			}
		}
	})

	for ctx.Err() == nil {
		for _, warning := range tier.Plan.Warnings {
			log.Warn(warning)
		}
		log.Info("worker started", "worker", status().Name)
		dismiss := accompany(ctx, nil, []Companion{func(ctx context.Context, _ *pipeline.Gateway) { worker.Load().Run(ctx) }})
		select {
		case tier = <-reloaded:
			current.Store(tier)
		case <-ctx.Done():
		}
		dismiss()
		worker.Store(tier.NewWorker())
	}
	log.Info("worker stopped")
}
