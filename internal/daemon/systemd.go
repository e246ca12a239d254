package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/pipeline"
)

const (
	// hangsAfter is how long a part may be stuck before the watchdog goes hungry.
	hangsAfter = time.Minute
	// reportEvery is how often systemd hears of the gateway, if its watchdog allows.
	reportEvery = 10 * time.Second
)

// notify does nothing unless systemd has started the process.
func notify(log *slog.Logger, lines ...string) {
	if _, err := systemd.SdNotify(false, strings.Join(lines, "\n")); err != nil {
		log.Warn("cannot notify systemd", "error", err)
	}
}

// Systemd tells systemd that the service is ready, how it is doing and when it
// stops. It feeds the watchdog only while no part of the gateway hangs.
func Systemd(log *slog.Logger) Companion {
	return func(ctx context.Context, g *pipeline.Gateway) {
		if g == nil {
			attend(ctx, log, func() (string, error) { return "Waiting for the disk, which is full or read-only.", nil })
			return
		}
		attend(ctx, log, func() (string, error) { return summary(g.Status()), g.Stalled(hangsAfter) })
		notify(log, systemd.SdNotifyStopping)
	}
}

// attend feeds the watchdog each time that examine returns with no error.
func attend(ctx context.Context, log *slog.Logger, examine func() (status string, stalled error)) {
	every := reportEvery
	if limit, _ := systemd.SdWatchdogEnabled(false); limit > 0 {
		every = min(every, limit/3)
	}
	notify(log, systemd.SdNotifyReady)
	for hung := false; ctx.Err() == nil; _ = backoff.Sleep(ctx, every) {
		status, err := examine()
		if err == nil {
			notify(log, systemd.SdNotifyWatchdog, "STATUS="+status)
		} else if !hung {
			log.Error("the gateway has stalled, and needs a restart", "error", err)
			notify(log, "STATUS=Stalled: "+strings.ReplaceAll(err.Error(), "\n", "; "))
		}
		hung = err != nil
	}
}

// summary is the line that `systemctl status` shows.
func summary(s pipeline.Status) string {
	var sources, sinks int
	var waiting uint64
	for _, source := range s.Sources {
		if source.Up {
			sources++
		}
	}
	for _, sink := range s.Sinks {
		if sink.Up {
			sinks++
		}
		for _, books := range sink.Streams {
			waiting += books.Waiting
		}
	}
	return fmt.Sprintf("Sources up: %d of %d. Sinks up: %d of %d. Messages waiting: %d. Problems: %d.",
		sources, len(s.Sources), sinks, len(s.Sinks), waiting, len(s.Problems()))
}
