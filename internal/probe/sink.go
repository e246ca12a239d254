package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/southbound"
)

// Sink logs in to a sink's broker and checks its destination. It sends nothing.
func Sink(ctx context.Context, sink northbound.Sink, timeout time.Duration) (result Result) {
	ctx, done := context.WithTimeout(ctx, timeout)
	defer done()
	var dialled atomic.Bool // Every net.Dialer reports to this trace, not only HTTP's.
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectStart: func(_, _ string) { dialled.Store(true) }})
	var err error
	if prober, ok := sink.(northbound.Prober); ok {
		result.Found, err = prober.Probe(ctx)
	} else if _, err = sink.Open(ctx); err == nil {
		result.Found = "connected and logged in"
		sink.Close()
	}
	if result.Offline = !dialled.Load(); err != nil {
		result.Found, result.Err = "", place(err)
	}
	return result
}

// place gives a sink's error its step. What a person must mend already ends in
// its remedy, and the login counts as far as the destination.
func place(err error) *southbound.Fault {
	_, mendable := errors.AsType[*northbound.ConfigError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case untrusted, notTLS, op != nil && op.Op == "remote error": // how crypto/tls reports an alert
		return &southbound.Fault{Step: southbound.StepCertificate, Err: err}
	case mendable:
		return &southbound.Fault{Step: southbound.StepLogin, Err: err}
	}
	return &southbound.Fault{Step: southbound.StepNetwork, Err: err, Remedy: checkTheWay}
}
