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

// Companion runs beside a gateway until ctx ends. While the gateway waits for its
// disk it is run with nil, and then again.
type Companion func(ctx context.Context, g *pipeline.Gateway)

// Run runs a plan until ctx ends, and reloads it whenever reload yields.
func Run[T any](ctx context.Context, server *web.Server, loader pipeline.Loader, plan *pipeline.Plan, reload <-chan T, companions ...Companion) error {
	log := loader.Log
	listening, stopListening := context.WithCancel(ctx)
	var listeners, unopened sync.WaitGroup
	defer listeners.Wait()
	defer stopListening()
	answer := func(what string, handler http.Handler, listen func() (net.Listener, error)) {
		unopened.Add(1)
		listeners.Go(func() { serve(listening, log.With("for", what), handler, listen, sync.OnceFunc(unopened.Done)) })
	}
	serveWeb := sync.OnceFunc(func() {
		if plan.Config.Web.Listen != "" {
			answer("web", server, func() (net.Listener, error) { return server.Listen(plan.Config) })
		}
	})

	dismiss := func() {}
	g, err := open(ctx, plan, log, func() {
		serveWeb()
		dismiss = accompany(ctx, nil, companions)
	})
	if dismiss(); g == nil {
		return err
	}
	g.Start()
	server.Attach(g, loader)
	serveWeb()
	answer("commands", control.Handler(g, loader), func() (net.Listener, error) { return control.Listen(plan.Config.Store.Dir) })
	unopened.Wait() // Whoever hears that the gateway is ready may call it at once.
	dismiss = accompany(ctx, g, companions)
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
	dismiss()
	log.Info("gateway stopped")
	return err
}

// accompany starts the companions, and returns what stops them.
func accompany(ctx context.Context, g *pipeline.Gateway, companions []Companion) (dismiss func()) {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, companion := range companions {
		running.Go(func() { companion(ctx, g) })
	}
	return func() {
		stop()
		running.Wait()
	}
}

// open waits for a disk that is too full or read-only to make the store's folder
// on, and calls waiting once if it has to. It returns nil, nil if ctx ends first.
func open(ctx context.Context, plan *pipeline.Plan, log *slog.Logger, waiting func()) (*pipeline.Gateway, error) {
	var pause backoff.Backoff
	for first := true; ; first = false {
		g, err := pipeline.Open(plan, log)
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EROFS) {
			return g, err
		}
		if first {
			waiting()
			log.Error("cannot make the store; waiting for the disk", "error", err)
		}
		if pause.Wait(ctx) != nil {
			return nil, nil
		}
	}
}

// serve answers until ctx ends. Collection never waits for it, so if the address
// is taken or not yet there, it says so and keeps trying. It calls tried after
// each attempt to listen.
func serve(ctx context.Context, log *slog.Logger, handler http.Handler, listen func() (net.Listener, error), tried func()) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	var pause backoff.Backoff
	for said := ""; ; {
		l, err := listen()
		if tried(); err == nil {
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
