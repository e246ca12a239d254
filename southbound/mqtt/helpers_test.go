package mqtt

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/tag"
)

// peer is a Mosquitto, and the protocol that a source speaks to it.
type peer struct {
	*testenv.Mosquitto
	t        *testing.T
	protocol string
}

func startPeer(t *testing.T, program, protocol string, lines ...string) *peer {
	t.Helper()
	return &peer{t: t, protocol: protocol, Mosquitto: testenv.StartMosquitto(t, program, lines...)}
}

// eachPeer runs f for each build of Mosquitto and each protocol.
func eachPeer(t *testing.T, f func(t *testing.T, p *peer), lines ...string) {
	testenv.EachMosquitto(t, func(t *testing.T, program string) {
		for _, protocol := range []string{"5", "3.1.1"} {
			t.Run(protocol, func(t *testing.T) { f(t, startPeer(t, program, protocol, lines...)) })
		}
	})
}

// start runs a source until it is up. Unless c says otherwise, it reads plant/#.
func (p *peer) start(c sourcetest.Config) *sourcetest.Run {
	p.t.Helper()
	for key, value := range map[string]string{"url": p.URL(), "protocol": p.protocol, "topics": `"plant/#"`} {
		if !strings.Contains(c.Options, key+":") {
			c.Options += "\n" + key + ": " + value
		}
	}
	run := sourcetest.Start(p.t, Connector(), c)
	run.WaitUp(true)
	return run
}

// publish sends with Mosquitto's own client, at QoS 1 unless args say otherwise.
func (p *peer) publish(topic, payload string, args ...string) {
	p.t.Helper()
	args = append([]string{"-h", "127.0.0.1", "-p", testenv.Port(p.Addr), "-V", "5", "-q", "1", "-t", topic}, args...)
	if !strings.HasSuffix(payload, "\n") {
		args = append(args, "-s")
	} else {
		args = append(args, "-l")
	}
	cmd := exec.Command(testenv.Program(p.t, "mosquitto_pub"), args...)
	cmd.Stdin = strings.NewReader(payload)
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("mosquitto_pub: %v: %s", err, out)
	}
}

// client connects a publisher that the test can pace.
func client(t testing.TB, url string) *mqtt.Client {
	t.Helper()
	c, err := mqtt.Options{URL: url}.Dialer(config.Parse("", "", &config.Report{})).Connect(t.Context(), mqtt.Session{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// count publishes 0 to n-1, each once the broker has taken the one before.
func count(t testing.TB, c *mqtt.Client, n int, pause time.Duration) {
	t.Helper()
	for i := range n {
		if err := c.Publish(t.Context(), mqtt.Message{Topic: "plant/n", Payload: []byte(strconv.Itoa(i)), QoS: 1}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(pause)
	}
}

func wantCount(t *testing.T, run *sourcetest.Run, n int) {
	t.Helper()
	for i, r := range run.WaitReadings("plant/n", n) {
		if r.Value != tag.Int(int64(i)) {
			t.Fatalf("reading %d is %v", i, r.Value)
		}
	}
}

// wantValues waits for as many readings as it is given, as "ADDRESS=VALUE".
func wantValues(t *testing.T, run *sourcetest.Run, want ...string) {
	t.Helper()
	var got []string
	testenv.Eventually(t, fmt.Sprint(want), func() bool {
		got = nil
		for _, r := range run.Readings("") {
			if r.Quality != tag.Stale {
				got = append(got, r.Address+"="+r.Value.String())
			}
		}
		return len(got) >= len(want)
	})
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func waitConnections(t *testing.T, run *sourcetest.Run, n uint64) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint("connection ", n), func() bool { return run.Supervisor.Status().Counts["connections"] >= n })
}

func waitGap(t *testing.T, run *sourcetest.Run) {
	t.Helper()
	testenv.Eventually(t, "a gap", func() bool { return len(run.Gaps()) > 0 })
}

func wantText(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %v\nwant it to hold %q", got, want)
		}
	}
}
