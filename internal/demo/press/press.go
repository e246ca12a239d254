// Package press is the demo plant's hydraulic press: a simulation behind an
// OPC UA server that has no security.
package press

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/server"
	"github.com/gopcua/opcua/ua"
	"github.com/gopcua/opcua/uasc"
)

// Start serves the press on addr, a host:port, until stop is called. Its
// variables are Press.Force, Press.OilTemp, Press.Strokes and Press.State in
// the namespace urn:plant, under the folder Press.
func Start(addr string) (stop func(), err error) {
	host, portText, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("press: %w", err)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("press: %q needs a port from 1 to 65535", addr)
	}
	// The library prints on the standard logger as it starts, and cannot be told not to.
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	srv := server.New(
		server.EndPoint(host, int(port)),
		server.ServerName("Taglift demo press"),
		server.EnableSecurity("None", ua.MessageSecurityModeNone),
		server.EnableAuthMode(ua.UserTokenTypeAnonymous),
	)
	answerToAnyName(srv)
	numberSubscriptions(srv)
	m := newMachine()
	variables := addNodes(srv, m)

	serving, stopServing := context.WithCancel(context.Background())
	if err := srv.Start(serving); err != nil {
		stopServing()
		return nil, fmt.Errorf("press: %w", err)
	}
	quit := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		tick := time.NewTicker(time.Second)
		defer tick.Stop()
		for {
			select {
			case <-quit:
				return
			case now := <-tick.C:
				for _, name := range m.step(now) {
					srv.ChangeNotification(variables[name])
				}
			}
		}
	})
	return sync.OnceFunc(func() {
		close(quit)
		wg.Wait()
		_ = srv.Close() // It reports nothing.
		stopServing()
		endSubscriptions(srv.SubscriptionService)
	}), nil
}

// answerToAnyName offers the endpoints to a client that spells the host in
// another way, such as localhost. The library would offer it none.
func answerToAnyName(srv *server.Server) {
	srv.RegisterHandler(id.GetEndpointsRequest_Encoding_DefaultBinary,
		func(_ *uasc.SecureChannel, r ua.Request, _ uint32) (ua.Response, error) {
			return &ua.GetEndpointsResponse{
				ResponseHeader: &ua.ResponseHeader{
					Timestamp: time.Now(), RequestHandle: r.Header().RequestHandle, ServiceDiagnostics: &ua.DiagnosticInfo{},
				},
				Endpoints: srv.Endpoints(),
			}, nil
		})
}

// numberSubscriptions keeps the IDs of subscriptions apart. The library numbers a
// new one by how many there are, and so would reuse a live ID once an older one has
// ended. While it counts, the holes below the highest ID are filled.
func numberSubscriptions(srv *server.Server) {
	srv.RegisterHandler(id.CreateSubscriptionRequest_Encoding_DefaultBinary,
		func(channel *uasc.SecureChannel, r ua.Request, request uint32) (ua.Response, error) {
			service, filler := srv.SubscriptionService, server.NewSubscription()
			service.Mu.Lock()
			for _, live := range slices.Collect(maps.Keys(service.Subs)) {
				for n := uint32(1); n < live; n++ {
					service.Subs[n] = cmp.Or(service.Subs[n], filler)
				}
			}
			service.Mu.Unlock()
			defer func() {
				service.Mu.Lock()
				defer service.Mu.Unlock()
				maps.DeleteFunc(service.Subs, func(_ uint32, s *server.Subscription) bool { return s == filler })
			}()
			return service.CreateSubscription(channel, r, request)
		})
}

// endSubscriptions stops the goroutines that closing the server leaves running.
func endSubscriptions(service *server.SubscriptionService) {
	service.Mu.Lock()
	ids := slices.Collect(maps.Keys(service.Subs))
	service.Mu.Unlock()
	for _, subscription := range ids {
		service.DeleteSubscription(subscription)
	}
}
