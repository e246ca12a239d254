package taglift_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/taglift/taglift"
	"github.com/taglift/taglift/connectors/memory"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// scale is a source with one tag. A real one would read a device.
type scale struct {
	Every time.Duration `yaml:"every"`
}

func newScale(setup southbound.Setup) southbound.Source {
	s := &scale{Every: time.Second}
	if setup.Options.Decode(s); s.Every <= 0 {
		setup.Options.Errorf("every", "must be more than 0")
	}
	return s
}

// Run need not retry: after an error, the gateway records the gap and calls it again.
func (s *scale) Run(ctx context.Context, out *southbound.Output) error {
	err := out.Up(ctx, false)
	for ticks := time.Tick(s.Every); err == nil; {
		select {
		case <-ticks:
			err = out.Emit(ctx, southbound.Event{Readings: []tag.Reading{{Address: "weight", Value: tag.Float64(12.5)}}})
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// display is a sink that hands each message's text to a channel.
type display chan string

func (d display) Open(context.Context) (northbound.Traits, error) { return northbound.Traits{}, nil }
func (d display) Close() error                                    { return nil }

// Send need not retry either: what is not Accepted stays in the store, and is offered again.
func (d display) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	outcomes := make([]northbound.Outcome, len(records))
	for i, r := range records {
		select {
		case d <- string(r.Body):
			outcomes[i].Verdict = northbound.Accepted
		case <-ctx.Done():
			return outcomes
		}
	}
	return outcomes
}

// This is the main function of a gateway that also has the source type "scale".
func ExampleMain() {
	os.Exit(taglift.Main(taglift.Connectors{
		Sources: []southbound.Connector{{Type: "scale", New: newScale}},
	}))
}

// A source and a sink of one's own, with the gateway's mapping and store between them.
func Example_connectors() {
	shown := make(display, 100)
	stop := start(`
sources: {hopper: {type: scale, every: 100ms}}
sinks: {panel: {type: display, format: ntriples}}
`, taglift.Connectors{
		Sources: []southbound.Connector{{Type: "scale", New: newScale}},
		Sinks: []northbound.Connector{{Type: "display", New: func(setup northbound.Setup) northbound.Sink {
			setup.Options.Decode(&struct{}{}) // It has no keys, and so refuses any.
			return shown
		}}},
	})
	defer stop()

	<-shown // The tag's description comes first.
	printResults(<-shown)
	// Output: "12.5"^^<http://www.w3.org/2001/XMLSchema#double>
}

// Test a mapping and a derived stream in one process, with no server.
func Example_inMemory() {
	var broker memory.Broker
	stop := start(`
rules:
  - {match: "oven#/raw", set: {name: oven/temperature, scale: 0.1, unit: degC}}
sources: {plant: {type: memory, topic: oven, time: /ts}}
streams: {pairs: {window: {type: count, size: 2, lateness: 0s}, aggregate: [max]}}
sinks: {cloud: {type: memory, topic: out, from: [pairs], format: ntriples}}
`, broker.Connectors())
	defer stop()

	broker.Publish("oven", []byte(`{"ts": "2026-01-01T00:00:00Z", "raw": 1815}`))
	broker.Publish("oven", []byte(`{"ts": "2026-01-01T00:00:01Z", "raw": 1790}`))
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for range 2 { // the description, and the result
		record, err := broker.Next(ctx, "out")
		if err != nil {
			fmt.Println(err)
		}
		printResults(string(record.Body))
	}
	// Output: "181.5"^^<http://www.w3.org/2001/XMLSchema#double>
}

// start runs a gateway in a temporary folder.
func start(config string, connectors taglift.Connectors) (stop func()) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "taglift")
	must(err)
	path, quiet := filepath.Join(dir, "gateway.yaml"), slog.New(slog.DiscardHandler)
	must(os.WriteFile(path, []byte("version: 1\nsite: {id: line1, base: 'https://plant.example/'}"+config), 0o600))
	plan, err := pipeline.Loader{Path: path, Connectors: connectors, Log: quiet}.Load()
	must(err)
	gateway, err := pipeline.Open(plan, quiet)
	must(err)
	gateway.Start()
	return func() {
		must(gateway.Close())
		must(os.RemoveAll(dir))
	}
}

func printResults(ntriples string) {
	for line := range strings.Lines(ntriples) {
		if _, value, ok := strings.Cut(line, "hasSimpleResult> "); ok {
			fmt.Println(strings.TrimSuffix(value, " .\n"))
		}
	}
}
