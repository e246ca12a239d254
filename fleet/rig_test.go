package fleet_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/internal/health"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/file"
	natssink "github.com/taglift/taglift/northbound/nats"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus"
	"github.com/taglift/taglift/southbound/mqtt"
	"github.com/taglift/taglift/southbound/opcua"
)

const shared = "version: 1\nsources:\n  health: {type: health}\n"

func connectors() pipeline.Connectors {
	return pipeline.Connectors{
		Sources: []southbound.Connector{health.Connector(), mqtt.Connector(), modbus.Connector(), opcua.Connector()},
		Sinks:   []northbound.Connector{natssink.Connector(), file.Connector()},
	}
}

// dir is a folder of a test's files.
type dir struct {
	t    *testing.T
	path string
}

func (d dir) at(name string) string { return filepath.Join(d.path, name) }

func (d dir) write(name, text string) {
	d.t.Helper()
	testenv.Must(d.t, os.MkdirAll(filepath.Dir(d.at(name)), 0o700))
	testenv.Must(d.t, os.WriteFile(d.at(name), []byte(text), 0o600))
}

func (d dir) read(name string) string {
	data, _ := os.ReadFile(d.at(name))
	return string(data)
}

func contains(t *testing.T, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in:\n%v", want, got)
		}
	}
}

func startServer(t *testing.T, options *server.Options) *server.Server {
	options.Host, options.Port, options.JetStream, options.StoreDir, options.NoSigs, options.NoLog = "127.0.0.1", server.RANDOM_PORT, true, t.TempDir(), true, true
	s, err := server.NewServer(options)
	testenv.Must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(testenv.Patience) {
		t.Fatal("nats-server did not start")
	}
	return s
}

// office is a fleet's folder, with the one site site1.
type office struct {
	dir
	server *server.Server
}

func newFolder(t *testing.T, url string) *office {
	o := &office{dir: dir{t, t.TempDir()}}
	testenv.Must(t, fleet.Init(o.path, url))
	o.write("shared/gateway.yaml", shared)
	return o
}

func newOffice(t *testing.T) *office {
	s := startServer(t, &server.Options{})
	o := newFolder(t, s.ClientURL())
	o.server = s
	return o
}

func (o *office) open() *fleet.Folder {
	o.t.Helper()
	f, err := fleet.Open(o.path)
	testenv.Must(o.t, err)
	return f
}

func (o *office) check() (*fleet.Checked, error) {
	f, err := fleet.Open(o.path)
	if err != nil {
		return nil, err
	}
	return f.Check(o.t.Context(), connectors())
}

// push returns what it has said, followed by its error.
func (o *office) push(options fleet.PushOptions) string {
	var said strings.Builder
	options.Key, options.Wait, options.Progress = cmp.Or(options.Key, o.at(fleet.KeyFile)), cmp.Or(options.Wait, testenv.Patience), &said
	checked, err := o.check()
	if err == nil {
		err = checked.Push(o.t.Context(), options)
	}
	return fmt.Sprint(said.String(), "error: ", err)
}

// roll pushes, and waits for site1 to decide.
func (o *office) roll(wanted ...string) {
	o.t.Helper()
	contains(o.t, o.push(fleet.PushOptions{First: []string{"site1"}}), wanted...)
}

// await returns a site once a condition holds for it.
func (o *office) await(id, what string, ok func(fleet.Site) bool) (found fleet.Site) {
	o.t.Helper()
	testenv.Eventually(o.t, id+" "+what, func() bool {
		sites, err := o.open().Status(o.t.Context())
		testenv.Must(o.t, err)
		for _, s := range sites {
			if s.ID == id {
				found = s
			}
		}
		return ok(found)
	})
	return found
}

func (o *office) awaitState(state string, version uint64) fleet.Site {
	o.t.Helper()
	return o.await("site1", fmt.Sprint("to be ", state, " at ", version), func(s fleet.Site) bool { return s.State == state && s.Version == version })
}

func (o *office) bucket(name string, options ...nats.Option) jetstream.KeyValue {
	conn, err := nats.Connect(o.server.ClientURL(), options...)
	testenv.Must(o.t, err)
	o.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testenv.Must(o.t, err)
	bucket, err := js.KeyValue(o.t.Context(), name)
	testenv.Must(o.t, err)
	return bucket
}

// box is a gateway in this process.
type box struct {
	dir
	*pipeline.Gateway
	loader pipeline.Loader
	log    testenv.Buffer
	stop   func()
}

func (o *office) newBox(id, login string) *box {
	key, err := fleet.PublicKey(o.at(fleet.KeyFile))
	testenv.Must(o.t, err)
	b := &box{dir: dir{o.t, o.t.TempDir()}}
	b.write("gateway.yaml", "version: 1\nsite: {id: "+id+", base: \"https://blank.example/\"}\nstore: {dir: own}\nweb: {listen: \"off\"}\nsources: {}\n")
	b.write("membership.yaml", "version: 1\nheartbeat: 1s\ntrial: 1s\nurl: "+o.server.ClientURL()+"\n"+login+"keys:\n  - "+key+"\n")
	return b
}

func (b *box) start() *box {
	b.loader = pipeline.Loader{Path: b.at("gateway.yaml"), Connectors: connectors(), Log: slog.New(slog.NewTextHandler(&b.log, nil))}
	testenv.Must(b.t, fleet.Recover(b.loader.Path, func() bool { return false }))
	plan, err := b.loader.Load()
	testenv.Must(b.t, err)
	b.Gateway, err = pipeline.Open(plan, b.loader.Log)
	testenv.Must(b.t, err)
	b.Start()
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { fleet.Follow(ctx, b.Gateway, b.loader, "test") })
	b.stop = sync.OnceFunc(func() {
		cancel()
		following.Wait()
		if testenv.Must(b.t, b.Close()); b.t.Failed() {
			b.t.Log(b.log.String())
		}
	})
	b.t.Cleanup(b.stop)
	return b
}

func (b *box) edit(name, old, replacement string) {
	b.t.Helper()
	contains(b.t, b.read(name), old)
	b.write(name, strings.Replace(b.read(name), old, replacement, 1))
	testenv.Must(b.t, b.Reload(b.loader))
}

func (b *box) awaitProblem(text string) {
	b.t.Helper()
	testenv.Eventually(b.t, "the problem "+text, func() bool {
		s := b.Status()
		return strings.Contains(fmt.Sprint(s.Problems()), text)
	})
}
