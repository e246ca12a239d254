package connections_test

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/taglift/taglift/internal/demo/meter"
	"github.com/taglift/taglift/internal/demo/sensors"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/web/internal/connections"
)

func TestSourceSteps(t *testing.T) {
	t.Parallel()
	rig := start(t)
	broker := serve(t, sensors.StartBroker)
	serve(t, sensors.Start, broker)
	mqtt := keys{"type": "mqtt", "url": "mqtt://" + broker, "topics": []string{"plant/+/oven1"}, "time": "/ts"}
	contains(t, try(t, rig, "sources/s", mqtt, "passed skipped passed passed").Steps[3].Text, "plant/line1/oven1#/temperature = 1")

	mqtt["url"] = "mqtt://" + testenv.FreeAddr(t)
	if step := try(t, rig, "sources/s", mqtt, "failed untried untried untried").Steps[0]; step.Text == "" || step.Remedy == "" {
		t.Errorf("got %+v, want a cause and a remedy", step)
	}

	modbus := keys{"type": "modbus", "url": "tcp://" + serve(t, meter.Start)}
	contains(t, try(t, rig, "sources/m", modbus, "passed passed").Steps[1].Text, "hr:0 = ")
	modbus["unit"] = "9"
	contains(t, try(t, rig, "sources/m", modbus, "passed failed").Steps[1].Remedy, "unit's number")
}

func startNATS(t *testing.T, secure *tls.Config) *server.Server {
	t.Helper()
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true,
		Username: "line1", Password: "open sesame", TLSConfig: secure, TLSTimeout: testenv.Patience.Seconds(), AuthTimeout: testenv.Patience.Seconds(),
	})
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(testenv.Patience) {
		t.Fatal("NATS did not start")
	}
	return s
}

func TestSinkSteps(t *testing.T) {
	t.Parallel()
	rig, broker := start(t), startNATS(t, nil)
	nats := keys{"type": "nats", "url": broker.ClientURL(), "subject": "rdf", "jetstream": "RDF", "username": "line1", "password": "open sesame"}
	contains(t, try(t, rig, "sinks/n", nats, "passed skipped passed").Steps[2].Text, "will be created")
	if info, err := broker.Jsz(nil); err != nil || info.Streams != 0 {
		t.Errorf("the test made a stream: %+v, %v", info, err)
	}

	// What the list gives back, with its secret masked, still logs in.
	add(rig, "sinks/n", nats)
	var all connections.Connections
	rig.Call("GET", "/connections", nil, &all)
	masked := all.Sinks[0].Settings
	if try(t, rig, "sinks/n", masked, "passed skipped passed"); masked["password"] == nats["password"] {
		t.Error("the list shows the password")
	}
	// For another server it must be typed again.
	masked["url"] = "nats://" + testenv.FreeAddr(t)
	var checked connections.Checked
	if rig.Call("POST", "/connections/sinks/n/check", keys{"settings": masked}, &checked); len(checked.Problems) != 1 || checked.Problems[0].Key != "password" {
		t.Errorf("got %+v", checked)
	}

	nats["password"] = "wrong"
	contains(t, try(t, rig, "sinks/n", nats, "passed skipped failed").Steps[2].Text, "check username and password")
	nats["url"] = "nats://" + testenv.FreeAddr(t)
	try(t, rig, "sinks/n", nats, "failed untried untried")

	certs := testenv.MakeCerts(t)
	pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
	if err != nil {
		t.Fatal(err)
	}
	nats["url"] = startNATS(t, &tls.Config{Certificates: []tls.Certificate{pair}}).ClientURL()
	contains(t, try(t, rig, "sinks/n", nats, "passed failed untried").Steps[1].Text, "tls.ca")

	try(t, rig, "sinks/f", keys{"type": "file", "path": "out/plant.trig"}, "passed")
	if _, err := os.Stat(filepath.Join(rig.Dir, "out")); err == nil {
		t.Error("the test made the sink's folder")
	}
	var trial connections.Trial
	rig.Call("POST", "/connections/sinks/f/test", keys{"settings": keys{"type": "file", "path": "../plant.trig"}}, &trial)
	if trial.OK || len(trial.Steps) > 0 || len(trial.Problems) != 1 || trial.Problems[0].Key != "path" {
		t.Errorf("a file outside the gateway's folders gave %+v", trial)
	}
}

func TestApprovingAndBrowsingASecureServer(t *testing.T) {
	t.Parallel()
	addr := testenv.FreeAddr(t)
	plc := testenv.Start(t, testenv.Node(t, "testdata/server.js", testenv.Port(addr), t.TempDir()))
	plc.WaitFor("fingerprint ")
	rig := start(t)
	settings := keys{"type": "opcua", "url": "opc.tcp://" + addr, "username": "operator", "password": "wrong"}
	const path = "/connections/sources/plc"

	shown := try(t, rig, "sources/plc", settings, "passed failed untried untried").Steps[1].Certificate
	if shown == nil || shown.State != "pending" || !strings.Contains(plc.Output(), "fingerprint "+shown.Fingerprint) {
		t.Fatalf("got %+v from a server that said %s", shown, plc.Output())
	}
	refused(t, rig, "POST", path+"/trust", keys{"settings": settings, "fingerprint": "00", "trusted": true}, http.StatusUnprocessableEntity, "no server")
	rig.Call("POST", path+"/trust", keys{"settings": settings, "fingerprint": shown.Fingerprint, "trusted": true}, nil)
	try(t, rig, "sources/plc", settings, "passed passed failed untried")
	settings["password"] = "open sesame"
	contains(t, try(t, rig, "sources/plc", settings, "passed passed passed passed").Steps[3].Text, "s=Speed = 3")

	add(rig, "sources/plc", settings)
	rig.Call("POST", path+"/tags", keys{"tags": []keys{{"address": "nsu=urn:test;s=Temp"}}}, nil)
	browse := func(from string, deep bool) string {
		var listing connections.Listing
		rig.Call("POST", path+"/browse", keys{"from": from, "deep": deep}, &listing)
		var parts []string
		for _, e := range listing.Entries {
			parts = append(parts, map[bool]string{true: "*"}[e.InTable]+e.Name+map[bool]string{true: "/", false: e.Member + "=" + e.Value}[e.Folder])
		}
		return strings.Join(parts, " ")
	}
	if top := browse("", false); !strings.Contains(top, "Line/") || strings.Contains(top, "Server") {
		t.Errorf("the top has %s", top)
	}
	for deep, want := range map[bool]string{
		false: "Line/Oven/ Line/Speed/ Line/Speed=3",
		true:  "Line/Oven/Curve=100 values *Line/Oven/Temp=181.5 Line/Oven/Zones0=1 Line/Oven/Zones1=2 Line/Speed=3 Line/Speed/Limit=9",
	} {
		if got := browse("nsu=urn:test;s=Line", deep); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	refused(t, rig, "POST", path+"/browse", keys{"from": "nsu=urn:test;s=Gone"}, http.StatusUnprocessableEntity, "Gone")

	var list connections.Certificates
	rig.Call("POST", path+"/certificates", keys{}, &list)
	if len(list.Certificates) != 2 || list.Certificates[1].State != "trusted" {
		t.Fatalf("got %+v", list)
	}
	own := list.Certificates[0]
	if _, err := x509.ParseCertificate(own.DER); err != nil || own.State != "own" || fmt.Sprintf("%x", sha256.Sum256(own.DER)) != own.Fingerprint {
		t.Errorf("the gateway's own is %+v: %v", own, err)
	}
	rig.Call("POST", path+"/trust", keys{"fingerprint": shown.Fingerprint, "trusted": false}, nil)
	try(t, rig, "sources/plc", nil, "passed failed untried untried")
}
