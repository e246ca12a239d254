package mqtt

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
)

// wantFault makes one attempt, which must fail at a step before it emits anything.
func wantFault(t *testing.T, c sourcetest.Config, step southbound.Step, wants ...string) {
	t.Helper()
	source, err := sourcetest.New(t, Connector(), c)
	if err != nil {
		t.Fatal(err)
	}
	run := sourcetest.Start(t, Connector(), c) // For its Recorder, and the status that a user sees.
	testenv.Eventually(t, "a failure", func() bool { return run.Supervisor.Status().Error != "" })
	err = southbound.NewSupervisor(source, run.Recorder, time.Time{}, slog.New(slog.DiscardHandler)).Once(t.Context())
	run.Stop()
	fault, ok := errors.AsType[*southbound.Fault](err)
	if !ok || fault.Step != step || run.Supervisor.Status().Counts["connections"] > 0 || strings.Contains(err.Error(), "secret") {
		t.Fatalf("%s\ngot %v, want a fault at %s", c.Options, err, step)
	}
	wantText(t, fault.Error()+"; "+fault.Remedy, wants...)
}

func TestLogin(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "passwords")
	if out, err := exec.Command(testenv.Program(t, "mosquitto_passwd"), "-b", "-c", file, "ann", "secret1").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	eachPeer(t, func(t *testing.T, p *peer) {
		p.start(sourcetest.Config{Options: "username: ann\npassword: secret1"})
		wantFault(t, sourcetest.Config{Options: fmt.Sprintf("url: %s\nprotocol: %s\ntopics: a\nusername: ann\npassword: secret2", p.URL(), p.protocol)},
			southbound.StepLogin, "refused the login", "check username and password")
	}, "password_file "+file)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	certs, other := testenv.MakeCerts(t), testenv.MakeCerts(t)
	testenv.EachMosquitto(t, func(t *testing.T, program string) {
		addr := testenv.FreeAddr(t)
		p := startPeer(t, program, "5", "listener "+testenv.Port(addr)+" 127.0.0.1",
			"cafile "+certs.CA, "certfile "+certs.Cert, "keyfile "+certs.Key, "require_certificate true")
		with := func(format string, args ...any) sourcetest.Config {
			return sourcetest.Config{Options: "topics: a\nurl: mqtts://" + addr + "\ntls: " + fmt.Sprintf(format, args...)}
		}
		run := p.start(with("{ca: %s, cert: %s, key: %s}", certs.CA, certs.Cert, certs.Key))
		p.publish("a", "1")
		wantValues(t, run, "a=1")
		wantFault(t, with("{ca: %s}", other.CA), southbound.StepCertificate, "set tls.ca")
		wantFault(t, with("{ca: %s, server_name: elsewhere}", certs.CA), southbound.StepCertificate, "elsewhere")
		wantFault(t, with("{ca: %s}", certs.CA), southbound.StepCertificate, "set tls.cert")
		wantFault(t, with("{ca: %s, cert: %s, key: %s}", certs.CA, other.Cert, other.Key), southbound.StepCertificate, "set tls.cert")
		wantFault(t, sourcetest.Config{Options: "topics: a\nurl: mqtt://" + addr}, southbound.StepNetwork, "scheme")
		wantFault(t, sourcetest.Config{Options: "topics: a\nurl: mqtts://" + p.Addr}, southbound.StepNetwork, "scheme")
	})
}

func TestNobodyListens(t *testing.T) {
	wantFault(t, sourcetest.Config{Options: "topics: a\nurl: mqtt://" + testenv.FreeAddr(t)}, southbound.StepNetwork, "check that the broker is running")
}

// Mosquitto grants every subscription unless it has a plugin, and its WebSocket
// listener may bind to every interface. So these two tests use mochi.
func startMochi(t *testing.T, rules *accessRules, ls ...listeners.Listener) *mochi.Server {
	t.Helper()
	server := mochi.New(&mochi.Options{Logger: slog.New(slog.DiscardHandler), InlineClient: true})
	err := server.AddHook(rules, nil)
	for _, l := range ls {
		err = errors.Join(err, server.AddListener(l))
	}
	if err := errors.Join(err, server.Serve()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server
}

// accessRules refuses the topic "private" until it is opened.
type accessRules struct {
	mochi.HookBase
	opened atomic.Bool
}

func (*accessRules) Provides(event byte) bool {
	return event == mochi.OnConnectAuthenticate || event == mochi.OnACLCheck
}

func (*accessRules) OnConnectAuthenticate(*mochi.Client, packets.Packet) bool { return true }

func (r *accessRules) OnACLCheck(_ *mochi.Client, topic string, _ bool) bool {
	return topic != "private" || r.opened.Load()
}

func TestARefusedSubscriptionIsNeverGreen(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"5", "3.1.1"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			var rules accessRules
			l := listeners.NewTCP(listeners.Config{ID: "tcp", Address: "127.0.0.1:0"})
			server := startMochi(t, &rules, l)
			options := fmt.Sprintf("url: mqtt://%s\nprotocol: %s\ntopics: ", l.Address(), protocol)
			const refusal = `refused the subscription to "private"`
			wantFault(t, sourcetest.Config{Options: options + "private"}, southbound.StepLogin, refusal, "access rules")
			wantFault(t, sourcetest.Config{Options: options + "[public, private]", Probe: true}, southbound.StepLogin, refusal)

			run := sourcetest.Start(t, Connector(), sourcetest.Config{Options: options + "[private, public]"})
			run.WaitUp(true)
			wantText(t, run.Supervisor.Status().Warnings, refusal)
			first := server.Publish("public", []byte("1"), false, 1)
			rules.opened.Store(true)
			testenv.Eventually(t, "the warning to clear", func() bool { return len(run.Supervisor.Status().Warnings) == 0 })
			if err := errors.Join(first, server.Publish("private", []byte("2"), false, 1)); err != nil {
				t.Fatal(err)
			}
			wantValues(t, run, "public=1", "private=2")
		})
	}
}

func TestWebSocket(t *testing.T) {
	certs, plain, secure := testenv.MakeCerts(t), testenv.FreeAddr(t), testenv.FreeAddr(t)
	pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
	if err != nil {
		t.Fatal(err)
	}
	server := startMochi(t, &accessRules{}, listeners.NewWebsocket(listeners.Config{ID: "ws", Address: plain}),
		listeners.NewWebsocket(listeners.Config{ID: "wss", Address: secure, TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}}}))
	long := strings.Repeat("x", 100_000)
	if err := server.Publish("a", []byte(long), true, 1); err != nil {
		t.Fatal(err)
	}
	for _, options := range []string{"protocol: 3.1.1\nurl: ws://" + plain, "url: wss://" + secure + "/mqtt\ntls: {ca: " + certs.CA + "}"} {
		wantValues(t, sourcetest.Start(t, Connector(), sourcetest.Config{Options: options + "\ntopics: a"}), "a="+long)
	}
	wantFault(t, sourcetest.Config{Options: "topics: a\nurl: wss://" + secure}, southbound.StepCertificate)
}
