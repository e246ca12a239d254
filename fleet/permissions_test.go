package fleet_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/fleet"
	"github.com/taglift/taglift/fleet/central"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/pipeline"
)

// TestTheExamples runs configs/fleet on a server with configs/nats-fleet.conf.
func TestTheExamples(t *testing.T) {
	const password = "example"
	for _, user := range []string{"OPERATOR", "WORKER", "LEEDS", "LYON_2"} {
		t.Setenv(user+"_PASSWORD", password)
	}
	configs := filepath.Join(testenv.Root(), "configs")
	options, err := server.ProcessConfigFile(filepath.Join(configs, "nats-fleet.conf"))
	testenv.Must(t, err)
	o := &office{dir{t, t.TempDir()}, startServer(t, options)}
	testenv.Must(t, os.CopyFS(o.path, os.DirFS(filepath.Join(configs, "fleet"))))
	checked, err := o.check()
	if testenv.Must(t, err); len(checked.Sites) != 2 || checked.Warnings != nil {
		t.Errorf("the example has the sites %v and the warnings %v", checked.Sites, checked.Warnings)
	}

	// The server is elsewhere, and there are no meters: the boxes start with theirs down.
	for _, name := range []string{"fleet.yaml", "shared/gateway.yaml"} {
		o.write(name, strings.ReplaceAll(o.read(name), "nats://127.0.0.1:4222", o.server.ClientURL()))
	}
	for name, port := range map[string]string{"sites/leeds.yaml": "5021", "sites/lyon.2.yaml": "5022"} {
		o.write(name, strings.ReplaceAll(o.read(name), "127.0.0.1:"+port, testenv.FreeAddr(t)))
	}
	o.write("sites/lyon.2.yaml", strings.ReplaceAll(o.read("sites/lyon.2.yaml"), "remove: [sources.health]", ""))
	testenv.Must(t, fleet.NewKey(o.at(fleet.KeyFile)))
	connect := func(user string, options ...nats.Option) (*nats.Conn, jetstream.JetStream) {
		quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
		conn, err := nats.Connect(o.server.ClientURL(), append(options, quiet, nats.UserInfo(user, password))...)
		testenv.Must(t, err)
		t.Cleanup(conn.Close)
		js, err := jetstream.New(conn)
		testenv.Must(t, err)
		return conn, js
	}
	_, worker := connect("worker")
	data, err := worker.CreateStream(t.Context(), jetstream.StreamConfig{Name: "RDF", Subjects: []string{"rdf.>"}})
	testenv.Must(t, err)
	boxes := map[string]fleet.Box{}
	for _, id := range checked.Sites {
		b := o.newBox(id, "username: "+id+"\npassword: ${file:nats.password}\n")
		b.write("nats.password", password)
		b.write("gateway.yaml", strings.Replace(b.read("gateway.yaml"), "sources: {}", `sources: {meter: {type: mqtt, url: "mqtt://127.0.0.1:1", topics: a}}`, 1))
		boxes[id] = fleet.Box{Config: b.start().loader.Path, Site: id}
	}
	contains(t, o.push(fleet.PushOptions{Overwrite: checked.Sites}), "leeds: running version 1", "error: <nil>")
	o.await("lyon.2", "to be current", func(s fleet.Site) bool { return s.State == "current" })
	testenv.Eventually(t, "both sites' data", func() bool {
		info, err := data.Info(t.Context(), jetstream.WithSubjectFilter(">"))
		return err == nil && info.State.Subjects["rdf.leeds.plant"] > 0 && info.State.Subjects["rdf.lyon=2.plant"] > 0
	})
	if sites, err := boxes["leeds"].Status(t.Context()); err != nil || len(sites) != 2 {
		t.Errorf("leeds sees %v, %v", sites, err)
	}
	_, err = boxes["lyon.2"].Status(t.Context())
	contains(t, err, "Permissions Violation")

	sendsToWorkers(t, o, "lyon.2", password)

	denied := func(do func(*nats.Conn) error) bool {
		conn, _ := connect("lyon.2")
		testenv.Must(t, errors.Join(do(conn), conn.Flush()))
		return errors.Is(conn.LastError(), nats.ErrPermissionViolation)
	}
	const get = "$JS.API.DIRECT.GET.KV_taglift-releases"
	for subject, want := range map[string]bool{
		"taglift.in.lyon=2.0": false, "$JS.API.STREAM.INFO.TAGLIFT_IN": false, get + ".$KV.taglift-releases.lyon=2.release": false,
		"rdf.leeds.plant": true, "taglift.in.leeds.0": true, "taglift.out.a": true, "taglift.fence.0": true, "taglift.fleet.taglift.leeds": true,
		"$KV.taglift-status.leeds": true, "$KV.taglift-releases.lyon=2.release": true, "$KV.taglift-releases.roster": true,
		get: true, get + ".$KV.taglift-releases.leeds.release": true, "$JS.API.STREAM.MSG.GET.KV_taglift-releases": true,
		"$JS.API.CONSUMER.CREATE.KV_taglift-releases": true, "$JS.API.STREAM.PURGE.RDF": true,
	} {
		if denied(func(c *nats.Conn) error { return c.Publish(subject, nil) }) != want {
			t.Errorf("publishing to %s: denied should be %v", subject, want)
		}
	}
	for _, subject := range []string{">", "rdf.>", "_INBOX.>", "_INBOX.leeds.>", "$KV.taglift-releases.>", "taglift.fleet.taglift.leeds"} {
		if !denied(func(c *nats.Conn) error { _, err := c.SubscribeSync(subject); return err }) {
			t.Errorf("a site may subscribe to %s", subject)
		}
	}
	_, site := connect("lyon.2", nats.CustomInboxPrefix("_INBOX.lyon=2"))
	_, err = site.PublishMsg(t.Context(), &nats.Msg{Subject: "$KV.taglift-status.lyon=2", Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupAll}}})
	contains(t, err, "rollup not permitted")
}

// sendsToWorkers runs configs/central.yaml under the worker's login, and has a site's sink send it a message.
func sendsToWorkers(t *testing.T, o *office, site, password string) {
	login := func(user string) string {
		return strings.Replace(o.server.ClientURL(), "//", "//"+user+":"+password+"@", 1)
	}
	example, err := os.ReadFile(filepath.Join(testenv.Root(), "configs", "central.yaml"))
	testenv.Must(t, err)
	o.write("worker.yaml", strings.Replace(string(example), "nats://127.0.0.1:4222", login("worker"), 1))
	tier, err := central.Load(pipeline.Loader{Path: o.at("worker.yaml"), Log: slog.New(slog.DiscardHandler)})
	testenv.Must(t, err)
	worker := tier.NewWorker()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { worker.Run(ctx) })
	defer running.Wait()
	defer stop()
	testenv.Eventually(t, "the worker", func() bool { return worker.Status().Joined })

	sink := central.Sink().New(northbound.Setup{Site: site, Options: config.Parse("sink", "url: "+login(site), new(config.Report))})
	traits, err := sink.Open(ctx)
	testenv.Must(t, err)
	defer sink.Close()
	body := traits.Encode([]*message.Message{{ID: message.ID{Site: site, Stream: "plant"}}})
	if outcome := sink.Send(ctx, []northbound.Record{{Body: body}})[0]; outcome.Verdict != northbound.Accepted {
		t.Errorf("the site cannot send to the workers: %v", outcome.Err)
	}
}
