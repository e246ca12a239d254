package demo

import (
	"errors"
	"net/netip"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// startNATS starts a JetStream server that keeps its streams in dir.
func startNATS(addr, dir string) (stop func(), err error) {
	at, err := netip.ParseAddrPort(addr)
	if err != nil {
		return nil, err
	}
	s, err := server.NewServer(&server.Options{
		Host: at.Addr().String(), Port: int(at.Port()), JetStream: true, StoreDir: dir, NoSigs: true, NoLog: true,
	})
	if err != nil {
		return nil, err
	}
	s.Start()
	stop = func() {
		s.Shutdown()
		s.WaitForShutdown()
	}
	if !s.ReadyForConnections(30 * time.Second) {
		stop()
		return nil, errors.New("the NATS server did not start")
	}
	return stop, nil
}
