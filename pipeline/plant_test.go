package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/southbound"
)

// idleSource yields nothing itself; tests call its intake.
type idleSource struct{}

func (idleSource) Run(ctx context.Context, out *southbound.Output) error {
	if err := out.Up(ctx, true); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// downSink stands in for a broker that cannot be reached.
type downSink struct{ northbound.Sink }

func (downSink) Open(context.Context) (northbound.Traits, error) {
	return northbound.Traits{}, errors.New("the uplink is down")
}

// plant is a folder with a configuration whose one source is "feed".
type plant struct {
	t      testing.TB
	loader Loader
}

func newPlant(t testing.TB, config string) *plant {
	p := &plant{t, Loader{
		Path: filepath.Join(t.TempDir(), "gateway.yaml"), Log: slog.New(slog.DiscardHandler),
		Connectors: Connectors{
			Sources: []southbound.Connector{{Type: "idle", New: func(southbound.Setup) southbound.Source { return idleSource{} }}},
			Sinks:   []northbound.Connector{{Type: "down", New: func(northbound.Setup) northbound.Sink { return downSink{} }}},
		},
	}}
	p.configure(config)
	return p
}

func (p *plant) configure(config string) {
	head := "version: 1\nsite: {id: line1, base: \"https://plant.example/\"}\nsources: {feed: {type: idle}}\n"
	check(p.t, os.WriteFile(p.loader.Path, []byte(head+config), 0o600))
}

func (p *plant) storeDir() string { return filepath.Join(filepath.Dir(p.loader.Path), "data") }

// start returns a running gateway, which is closed with the test.
func (p *plant) start() *Gateway {
	g := p.launch()
	p.t.Cleanup(func() { g.Close() })
	return g
}

func (p *plant) launch() *Gateway {
	plan, err := p.loader.Load()
	check(p.t, err)
	g, err := Open(plan, p.loader.Log)
	check(p.t, err)
	g.Start()
	return g
}

// readings returns all that a stream holds.
func readings(t testing.TB, g *Gateway, stream string) (all []message.Reading) {
	for m, err := range g.store.Log(stream).Messages(0) {
		check(t, err)
		all = append(all, m.Readings...)
	}
	return all
}

func check(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}
