// Package demo runs a simulated plant, its brokers and a gateway in one process,
// on loopback, and shows what arrives on the far side of NATS.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/internal/daemon"
	"github.com/taglift/taglift/internal/demo/cell"
	"github.com/taglift/taglift/internal/demo/meter"
	"github.com/taglift/taglift/internal/demo/press"
	"github.com/taglift/taglift/internal/demo/sensors"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/web"
)

// Options say how the demo runs.
type Options struct {
	Dir        string
	Raw        bool // print every message as it is
	PlantOnly  bool // run no gateway
	AnyPorts   bool // do not try the usual ports
	Out        io.Writer
	Log        *slog.Logger
	Connectors pipeline.Connectors
}

const plantBanner = `A simulated plant is running on loopback. Ctrl-C stops them.

  OPC UA      a hydraulic press      opc.tcp://%[1]s
  Sparkplug   a robot cell           mqtt://%[2]s
  MQTT 5      an oven and a dryer    mqtt://%[2]s
  Modbus TCP  a power meter          tcp://%[3]s
  JetStream   the far side           nats://%[4]s

`

const gatewayBanner = `A gateway reads it. This link opens its web UI, and logs you in:

  %[1]s

Or edit %[2]s or %[3]s, and the change is applied when you save.
In another terminal, try: %[4]s status --config %[2]s

`

// Run runs the demo until ctx ends.
func Run(ctx context.Context, o Options) error {
	at, err := prepare(o.Dir, o.AnyPorts)
	if err != nil {
		return err
	}
	config, table := filepath.Join(o.Dir, "gateway.yaml"), filepath.Join(o.Dir, "tags.csv")
	server := web.NewServer(o.Log)
	loader := pipeline.Loader{Path: config, Connectors: o.Connectors, Log: server.Log()}
	plan, err := loader.Load()
	if err != nil {
		return fmt.Errorf("the demo's configuration has errors; mend them, or delete %s:\n%w", o.Dir, err)
	}
	for _, part := range []struct {
		addr  string
		start func(addr string) (stop func(), err error)
	}{
		{at.NATS, func(addr string) (func(), error) { return startNATS(addr, filepath.Join(o.Dir, "jetstream")) }},
		{at.MQTT, sensors.StartBroker}, {at.MQTT, sensors.Start},
		{at.OPCUA, press.Start}, {at.Modbus, meter.Start},
	} {
		stop, err := part.start(part.addr)
		if err != nil {
			return fmt.Errorf("cannot start the plant on %s: %w", part.addr, err)
		}
		defer stop()
	}
	fmt.Fprintf(o.Out, plantBanner, at.OPCUA, at.MQTT, at.Modbus, at.NATS)
	if o.PlantOnly {
		runCell(ctx, at.MQTT, o.Log)
		return nil
	}
	fmt.Fprintf(o.Out, gatewayBanner, "http://"+at.Web+"/#/enter/"+server.Invite("demo"), config, table, os.Args[0])

	stopViewing, err := view(at.NATS, o)
	if err != nil {
		return err
	}
	defer stopViewing()
	ctx, cancel := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cancel()
	saved := make(chan struct{})
	helpers.Go(func() { watch(ctx, []string{config, table}, saved) })
	helpers.Go(func() { runCell(ctx, at.MQTT, o.Log) })
	return daemon.Run(ctx, server, loader, plan, saved)
}

// runCell starts the robot cell once the gateway is likely to hear its birth, so
// that the demo does not open with a warning. Otherwise a rebirth mends that.
func runCell(ctx context.Context, broker string, log *slog.Logger) {
	if backoff.Sleep(ctx, time.Second) != nil {
		return
	}
	stop, err := cell.Start(broker)
	if err != nil {
		log.Error("cannot start the robot cell", "error", err)
		return
	}
	<-ctx.Done()
	stop()
}

// watch signals when some files have changed and then stayed the same.
func watch(ctx context.Context, paths []string, saved chan<- struct{}) {
	look := func() (times []time.Time) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				times = append(times, info.ModTime())
			}
		}
		return times
	}
	applied := look()
	for last := applied; backoff.Sleep(ctx, 300*time.Millisecond) == nil; {
		now := look()
		if slices.Equal(now, last) && !slices.Equal(now, applied) {
			select {
			case saved <- struct{}{}:
				applied = now
			case <-ctx.Done():
			}
		}
		last = now
	}
}
