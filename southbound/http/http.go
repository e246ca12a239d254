// Package http takes the payloads that clients post to the gateway.
package http

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/payload"
)

// Connector returns the source type "http".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "http", New: newSource, Listens: true}
}

type options struct {
	payload.Options
	Listen   string `yaml:"listen"`
	Token    string `yaml:"token"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	Cert     string `yaml:"cert"`
	Key      string `yaml:"key"`
}

type source struct {
	*payload.Reader
	options options
	tls     *tls.Config // nil for none
	probe   bool
	log     *slog.Logger
}

func newSource(setup southbound.Setup) southbound.Source {
	s, report := &source{probe: setup.Probe, log: setup.Log}, setup.Options
	o := &s.options
	report.Decode(o)
	s.Reader = o.Reader(setup)
	for _, t := range setup.Tags {
		s.CheckTag(t)
	}
	switch address, err := netip.ParseAddrPort(o.Listen); {
	case err != nil || address.Port() == 0:
		report.Errorf("listen", "must be an IP address and a port, such as 127.0.0.1:8090, or 0.0.0.0:8090 for every interface")
	case !address.Addr().IsLoopback() && o.Token+o.Password == "":
		report.Errorf("listen", "is open to other machines, so give a token, or a username and a password")
	}
	if (o.Username == "") != (o.Password == "") {
		report.Errorf("username", "and password must be given together")
	}
	if report.Has("token") && o.Token == "" {
		report.Errorf("token", "is empty")
	}
	if (o.Cert == "") != (o.Key == "") {
		report.Errorf("cert", "and key must be given together")
	} else if o.Cert != "" {
		pair, err := tls.LoadX509KeyPair(report.Path(o.Cert), report.Path(o.Key))
		if err != nil {
			report.Errorf("cert", "%v", err)
		}
		s.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	return s
}

// Run counts as resumed, as a sender knows of each request that was not answered.
func (s *source) Run(ctx context.Context, out *southbound.Output) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.options.Listen)
	if err != nil {
		remedy := "set listen to an address of this machine, with a port that is free"
		if s.probe {
			remedy += "; a source that is running already holds its own"
		}
		return &southbound.Fault{Step: southbound.StepNetwork, Err: err, Remedy: remedy}
	}
	defer listener.Close()
	if s.tls != nil {
		listener = tls.NewListener(listener, s.tls)
	}
	if err := out.Up(ctx, true); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h := newHandler(ctx, s, out)
	server := &http.Server{
		Handler: h, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	cancel()
	h.turn <- struct{}{} // No request stores anything from now on.
	out.Drain()
	grace, done := context.WithTimeout(context.Background(), time.Second)
	defer done()
	_ = server.Shutdown(grace) // Close ends what is left.
	server.Close()
	return err
}
