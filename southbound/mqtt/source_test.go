package mqtt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/tag"
)

func TestSuite(t *testing.T) {
	testenv.EachMosquitto(t, func(t *testing.T, program string) {
		// One run has the default keep-alive, and the other a quick one.
		options := "protocol: 3.1.1\nkeep_alive: 2s"
		if strings.HasSuffix(t.Name(), "system") {
			options = "protocol: 5"
		}
		p := startPeer(t, program, "")
		stop := tick(t, p.URL())
		sourcetest.Suite(t, Connector(), sourcetest.Peer{
			Addr: p.Addr, Address: "plant/tick",
			Config: func(addr string) sourcetest.Config {
				return sourcetest.Config{Options: options + "\ntopics: plant/tick\nurl: mqtt://" + addr}
			},
			Restart: func(*testing.T) { p.Stop(); p.Start() },
		})
		stop()
	})
}

// tick publishes ten times a second. It connects anew each time, so that it is
// not among the goroutines that outlive a source.
func tick(t *testing.T, url string) (stop func()) {
	dialer := mqtt.Options{URL: url}.Dialer(config.Parse("", "", &config.Report{}))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for backoff.Sleep(ctx, 100*time.Millisecond) == nil {
			if c, err := dialer.Connect(ctx, mqtt.Session{}); err == nil {
				_ = c.Publish(ctx, mqtt.Message{Topic: "plant/tick", Payload: []byte("1"), QoS: 1}) // The broker may be down.
				c.Close()
			}
		}
	}()
	return func() { cancel(); <-done }
}

func TestBadPayloadsAreDeadLettersAndTheNextFlows(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		c := sourcetest.Config{Dir: t.TempDir(), Options: "time: /ts\nmax_payload: 1KiB"}
		run := p.start(c)
		p.publish("plant/a", `{"x": tru}`)
		p.publish("plant/b", strings.Repeat("1", 1<<20))
		p.publish("plant/c", `{"ts": "noon", "x": 1}`)
		p.publish("plant/d", `{"ts": 1767225600120, "pos": {"x": 2.5}}`)
		p.publish("plant/e", `RUNNING`)
		wantValues(t, run, "plant/c#/x=1", "plant/d#/pos/x=2.5", "plant/e=RUNNING")
		if r := run.Readings(""); r[0].Quality != tag.Uncertain || r[1].Time.UnixMilli() != 1767225600120 || !r[2].Time.IsZero() {
			t.Errorf("got %+v", r)
		}
		rejects := run.Rejects()
		if len(rejects) != 3 || string(rejects[0].Payload) != `{"x": tru}` || len(rejects[1].Payload) != 1024 {
			t.Fatalf("got %v", rejects)
		}
		for i, want := range []string{"plant/a: JSON, line 1, column 7", "plant/b: the payload has 1048576 bytes", "plant/c: the time at /ts"} {
			wantText(t, rejects[i].Address+": "+rejects[i].Reason.Error(), want)
		}

		run.Stop()
		run = p.start(c)
		p.publish("plant/f", "1")
		if wantValues(t, run, "plant/f=1"); len(run.Rejects()) > 0 {
			t.Errorf("they were not acknowledged: %v", run.Rejects())
		}
	})
}

func TestWhatIsNotOnDiskComesAgain(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		proxy := testenv.StartProxy(t, p.Addr)
		run := p.start(sourcetest.Config{Options: "url: mqtt://" + proxy.Addr})
		run.HoldAcks(true)
		p.publish("plant/a", "1")
		wantValues(t, run, "plant/a=1")
		proxy.Down()
		run.WaitUp(false)
		p.publish("plant/a", "2")
		run.HoldAcks(false)
		proxy.Restore()
		wantValues(t, run, "plant/a=1", "plant/a=1", "plant/a=2")
		waitConnections(t, run, 2)
		run.Stop()
		events := run.Events() // The second one makes the tag Stale.
		if events[0].Redelivered || !events[2].Redelivered || len(run.Gaps()) > 0 {
			t.Errorf("got %+v, and the gaps %v", events, run.Gaps())
		}
	})
}

func TestACleanStopAcknowledgesFirst(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		c := sourcetest.Config{Dir: t.TempDir(), CommitEvery: time.Hour}
		run := p.start(c)
		p.publish("plant/a", "1")
		wantValues(t, run, "plant/a=1")
		run.Stop()
		p.publish("plant/a", "2")
		wantValues(t, p.start(c), "plant/a=2")
	})
}

func TestABrokerThatForgetsIsSubscribedToAgain(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		run := p.start(sourcetest.Config{})
		p.Stop()
		p.Start()
		waitGap(t, run)
		p.publish("plant/a", "1")
		if wantValues(t, run, "plant/a=1"); run.Supervisor.Status().Counts["sessions_lost"] != 1 {
			t.Errorf("got %+v", run.Supervisor.Status())
		}
	})
}

func TestQoS0LeavesAGap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ broker, source, published string }{{"", "qos: 0", "1"}, {"", "", "0"}, {"max_qos 0", "", "0"}, {"", "session_expiry: 0s", "1"}} {
		p := startPeer(t, "", "5", c.broker)
		proxy := testenv.StartProxy(t, p.Addr)
		run := p.start(sourcetest.Config{Options: c.source + "\nurl: mqtt://" + proxy.Addr})
		p.publish("plant/a", "1", "-q", c.published)
		wantValues(t, run, "plant/a=1")
		if c.broker != "" {
			wantText(t, run.Supervisor.Status().Warnings, "grants only QoS 0")
		}
		proxy.Cut()
		waitGap(t, run)
	}
}

func TestRetainedMessagesAndProperties(t *testing.T) {
	t.Parallel()
	p := startPeer(t, "", "5")
	p.publish("plant/a", "1", "-r")
	proxy := testenv.StartProxy(t, p.Addr)
	run := p.start(sourcetest.Config{Options: "url: mqtt://" + proxy.Addr})
	var args []string
	for _, property := range []string{"content-type text/plain", "response-topic r", "correlation-data AB", "payload-format-indicator 1",
		"user-property Batch-No 7", "user-property batch_no 8"} {
		args = append(append(args, "-D", "publish"), strings.Fields(property)...)
	}
	p.publish("plant/b", "2", append(args, "-r")...)
	wantValues(t, run, "plant/a=1", "plant/b=2")
	events := run.Events()
	if !events[0].Retained || events[1].Retained || events[0].Properties != nil {
		t.Errorf("got %+v", events)
	}
	wantText(t, events[1].Properties, "[{content_type text/plain} {response_topic r} {correlation_data 4142} {payload_format utf8} {user_batch_no 7,8}]")

	proxy.Cut()
	waitConnections(t, run, 2)
	p.publish("plant/c", "3")
	run.WaitReadings("plant/c", 1)
	for _, e := range run.Events()[1:] {
		if e.Retained && !e.Redelivered {
			t.Errorf("a resumed session got a retained message again: %+v", e)
		}
	}
}

func TestOnlyFreshTimesMeasureTheClock(t *testing.T) {
	t.Parallel()
	p, c := startPeer(t, "", "5"), sourcetest.Config{Dir: t.TempDir(), Options: "time: /ts"}
	ahead := func() string { return fmt.Sprintf(`{"ts": %d, "x": 1}`, time.Now().Add(time.Hour).UnixMilli()) }
	p.start(c).Stop()
	p.publish("plant/queued", ahead(), "-r")
	run := p.start(c)
	run.WaitReadings("plant/queued#/x", 2)
	testenv.Eventually(t, "an offset", func() bool {
		p.publish("plant/live", ahead())
		return run.Supervisor.Status().ClockOffsets["plant/live"].Round(10*time.Minute) == time.Hour
	})
	if offsets := run.Supervisor.Status().ClockOffsets; len(offsets) != 1 {
		t.Errorf("got %v", offsets)
	}
}

func TestChangedTopicsKeepTheQueueAndLeaveNoSubscription(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		dir := t.TempDir()
		p.start(sourcetest.Config{Dir: dir, Options: `topics: [kept, old, "narrowed/#"]`}).Stop()
		for _, topic := range []string{"old", "kept", "narrowed/b", "narrowed/a"} {
			p.publish(topic, "1")
		}
		run := p.start(sourcetest.Config{Dir: dir, Options: `topics: [kept, new, narrowed/a]`})
		for _, topic := range []string{"old", "narrowed/b", "narrowed/a", "new"} {
			p.publish(topic, "2")
		}
		wantValues(t, run, "kept=1", "narrowed/a=1", "narrowed/a=2", "new=2")
		if n := run.Supervisor.Status().Counts["payloads_of_removed_topics"]; n != 2 || len(run.Rejects()) > 0 {
			t.Errorf("%d came from old subscriptions, want only the 2 that were queued; dead letters: %v", n, run.Rejects())
		}
	})
}

func TestAnUnrecordedSubscriptionEndsTheSessionOnceItIsEmpty(t *testing.T) {
	t.Parallel()
	p := startPeer(t, "", "5")
	p.start(sourcetest.Config{Options: "client_id: given\ntopics: [kept, old]"}).Stop()
	p.publish("old", "1")
	p.publish("kept", "1")
	run := p.start(sourcetest.Config{Options: "client_id: given\ntopics: [kept]"})
	wantValues(t, run, "kept=1")
	testenv.Eventually(t, "a new session", func() bool {
		p.publish("old", "2")
		return len(run.Gaps()) > 0
	})
	before := len(run.Rejects())
	p.publish("old", "3")
	p.publish("kept", "3")
	if wantValues(t, run, "kept=1", "kept=3"); len(run.Rejects()) != before {
		t.Errorf("the subscription is still there: %v", run.Rejects())
	}
}

func TestGivingAClientIDEndsTheGatewaysOwnSession(t *testing.T) {
	t.Parallel()
	p, c := startPeer(t, "", "5"), sourcetest.Config{Dir: t.TempDir(), Options: "topics: $share/g/plant/n"}
	p.start(c).Stop()
	c.Options += "\nclient_id: given"
	run := p.start(c)
	count(t, client(t, p.URL()), 10, 0)
	wantCount(t, run, 10) // The old session would have taken its share.
}

func TestSharedSubscriptionsSplitTheWork(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		c := sourcetest.Config{Options: `topics: "$share/g/plant/#"`}
		a, b := p.start(c), p.start(c) // Two gateways with one site ID.
		count(t, client(t, p.URL()), 10, 0)
		seen := map[tag.Value]bool{}
		for _, r := range slices.Concat(a.WaitReadings("plant/n", 5), b.WaitReadings("plant/n", 5)) {
			seen[r.Value] = true
		}
		if len(seen) != 10 {
			t.Errorf("got %v", seen)
		}
	})
}

func TestAProbeTakesNothingFromTheGateway(t *testing.T) {
	t.Parallel()
	p, dir := startPeer(t, "", "5"), t.TempDir()
	const options = "client_id: given\ntopics: $share/g/plant/n"
	gateway, probe := p.start(sourcetest.Config{Options: options}), p.start(sourcetest.Config{Options: options, Dir: dir, Probe: true})
	count(t, client(t, p.URL()), 10, 0)
	wantCount(t, gateway, 10)
	wantCount(t, probe, 10)
	if files, _ := os.ReadDir(dir); len(files) > 0 || gateway.Supervisor.Status().Counts["connections"] != 1 {
		t.Errorf("the probe wrote %v, and the gateway is %+v", files, gateway.Supervisor.Status())
	}
}

func TestTheSessionSurvivesADiskThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	p, obstacle := startPeer(t, "", "5"), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	c := sourcetest.Config{Dir: filepath.Join(obstacle, "mqtt")}
	p.start(c).Stop()
	p.publish("plant/a", "1")
	run := p.start(c)
	wantValues(t, run, "plant/a=1")
	wantText(t, run.Supervisor.Status().Warnings, "session record")

	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the record to be saved", func() bool { return len(run.Supervisor.Status().Warnings) == 0 })
	run.Stop()
	p.publish("plant/a", "2")
	wantValues(t, p.start(c), "plant/a=2")
}
