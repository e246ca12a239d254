// Package daemon runs a gateway as a process: with its listeners, and through
// the times when they or its disk cannot be had.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/internal/control"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web"
)

// Run runs a plan until ctx ends, and reloads it whenever reload yields.
func Run[T any](ctx context.Context, server *web.Server, loader pipeline.Loader, plan *pipeline.Plan, reload <-chan T) error {
	log := loader.Log
	listening, stopListening := context.WithCancel(ctx)
	var listeners sync.WaitGroup
	defer listeners.Wait()
	defer stopListening()

	serveWeb := sync.OnceFunc(func() {
		if plan.Config.Web.Listen != "" {
			listeners.Go(func() {
				serve(listening, log.With("for", "web"), server, func() (net.Listener, error) { return server.Listen(plan.Config) })
			})
		}
	})
	g, err := open(ctx, plan, log, serveWeb)
	if g == nil {
		return err
	}
	g.Start()
	server.Attach(g, loader)
	serveWeb()
	listeners.Go(func() {
		serve(listening, log.With("for", "commands"), control.Handler(g, loader), func() (net.Listener, error) {
			return control.Listen(plan.Config.Store.Dir)
		})
	})
	log.Info("gateway started", "site", plan.Config.Site.ID, "store", plan.Config.Store.Dir)
	for ctx.Err() == nil {
		select {
		case <-reload:
			_ = g.Reload(loader) // It logs a refusal, and runs on.
		case <-ctx.Done():
		}
	}
	listeners.Wait()
	err = g.Close()
	log.Info("gateway stopped")
	return err
}

// open waits for a disk that is too full or read-only to make the store's folder
// on, and calls waiting if it has to. It returns nil, nil if ctx ends first.
func open(ctx context.Context, plan *pipeline.Plan, log *slog.Logger, waiting func()) (*pipeline.Gateway, error) {
	var pause backoff.Backoff
	for first := true; ; first = false {
		g, err := pipeline.Open(plan, log)
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EROFS) {
			return g, err
		}
		if waiting(); first {
			log.Error("cannot make the store; waiting for the disk", "error", err)
		}
		if pause.Wait(ctx) != nil {
			return nil, nil
		}
	}
}

// serve answers until ctx ends. Collection never waits for it, so if the address
// is taken or not yet there, it says so and keeps trying.
func serve(ctx context.Context, log *slog.Logger, handler http.Handler, listen func() (net.Listener, error)) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	var pause backoff.Backoff
	for said := ""; ; {
		l, err := listen()
		if err == nil {
			log.Info("listening", "address", l.Addr().String())
			err = server.Serve(l)
		}
		if ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			log.Error("cannot listen; retrying", "error", err)
		}
		if pause.Wait(ctx) != nil {
			return
		}
	}
}
