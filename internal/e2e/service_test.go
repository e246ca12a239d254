package e2e

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

// launchWith is launch with more environment variables.
func (g *gateway) launchWith(env ...string) {
	cmd := gatewayCommand(g.dir, "run", "--config", "gateway.yaml")
	cmd.Env = append(cmd.Env, env...)
	g.Process = testenv.Start(g.t, cmd)
	g.WaitFor("gateway started")
}

// TestAsAService stands in for systemd with a notification socket and a folder of credentials.
func TestAsAService(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t)
	g := newGateway(t, strings.Replace(mqttSource(broker), "plant/#", "${credential:topic}", 1)+"sinks:\n"+natsSink("cloud", testenv.FreeAddr(t), ""))
	contains(t, g.fails(1, "check"), "gateway.yaml:5:", "no credential topic", "LoadCredential=topic:")
	credentials := t.TempDir()
	check(t, os.WriteFile(filepath.Join(credentials, "topic"), []byte("plant/#\n"), 0o400))

	address := filepath.Join(g.dir, "notify")
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: address})
	check(t, err)
	defer socket.Close()
	var heard testenv.Buffer
	go func() { _, _ = io.Copy(&heard, socket) }()
	hear := func(text string, times int) {
		testenv.Eventually(t, text, func() bool { return strings.Count(heard.String(), text) >= times })
	}

	g.launchWith("NOTIFY_SOCKET="+address, "WATCHDOG_USEC=150000", "CREDENTIALS_DIRECTORY="+credentials)
	hear("READY=1", 1)
	contains(t, g.run("reload"), "eloaded")
	g.waitMetric(`taglift_source_up{source="sensors"} 1`)
	publish(t, broker, "plant/bare", []string{"21.5"})
	hear("WATCHDOG=1\nSTATUS=Sources up: 1 of 1. Sinks up: 0 of 1. Messages waiting: 1.", 3)

	// A service believes only a clock that the kernel calls synchronised, which this machine's may be or not.
	s, stored := g.status(), parse(t, []byte(g.run("export", filepath.Join("data", "log")))).of("sensors/plant/bare")
	quality := map[bool]string{true: "urn:taglift:Good", false: "urn:taglift:Uncertain"}[s.Clock.Synchronised]
	if s.Clock.Doubted == s.Clock.Synchronised || len(stored) != 1 || stored[0][sosa+"resultQuality"] != quality {
		t.Errorf("the clock is %+v, and stamped %v", s.Clock, stored)
	}
	g.stop()
	hear("STOPPING=1", 1)
}
