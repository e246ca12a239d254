package opcua_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua"
	"github.com/taglift/taglift/tag"
)

func TestSuite(t *testing.T) {
	const counter = "count('N', 100)"
	p := ownPlant(t, "{}", counter)
	dir := trustedDir(t, p)
	sourcetest.Suite(t, opcua.Connector(), sourcetest.Peer{
		Addr: p.addr, Address: p.address("N"),
		Config: func(addr string) sourcetest.Config {
			c := (&plant{uri: p.uri, addr: addr}).config("every: 100ms", "N")
			c.Dir = dir
			return c
		},
		Restart: func(*testing.T) { p.restart("{}", counter) },
	})
}

// outage keeps the link down until the counter N has gone on by some steps.
func outage(p *plant, run *sourcetest.Run, proxy *testenv.Proxy, steps int, meanwhile string) {
	p.t.Helper()
	run.WaitReadings(p.address("N"), len(run.Readings(p.address("N")))+3)
	proxy.Down()
	run.WaitUp(false)
	p.until("value('N') > " + p.do("return value('N') + %d", steps))
	end, err := strconv.ParseInt(p.do("%s; return value('N')", meanwhile), 10, 64)
	must(p.t, err)
	proxy.Restore()
	waitFor(p.t, run, p.address("N"), 0, func(r tag.Reading) bool { return r.Value.Int() > end+3 })
}

// skipped returns the steps of a counter that are missing, as the readings around each.
func skipped(readings []tag.Reading) (holes [][2]tag.Reading) {
	readings = slices.DeleteFunc(readings, func(r tag.Reading) bool { return r.Quality != tag.Good })
	slices.SortStableFunc(readings, func(a, b tag.Reading) int { return int(a.Value.Int() - b.Value.Int()) })
	for i := 1; i < len(readings); i++ {
		if readings[i].Value.Int() > readings[i-1].Value.Int()+1 {
			holes = append(holes, [2]tag.Reading{readings[i-1], readings[i]})
		}
	}
	return holes
}

func checkNothingLost(t *testing.T, run *sourcetest.Run, address string) {
	t.Helper()
	var holes [][2]tag.Reading
	defer func() { // also if the wait gives up
		if gaps := run.Gaps(); len(holes) > 0 || len(gaps) > 0 {
			t.Errorf("values are missing between %v, and the gaps are %v", holes, gaps)
		}
	}()
	// The read that follows a break may overtake notifications.
	testenv.Eventually(t, "the values in between", func() bool {
		holes = skipped(run.Readings(address))
		return len(holes) == 0
	})
}

// checkLossIsAGap wants values to be missing, and a gap to overlap each such time.
func checkLossIsAGap(t *testing.T, run *sourcetest.Run, address, reason string) {
	t.Helper()
	holes, gaps := skipped(run.Readings(address)), run.Gaps()
	if len(holes) == 0 {
		t.Error("no value was lost, so this shows nothing")
	}
	for _, hole := range holes {
		middle := hole[0].Time.Add(hole[1].Time.Sub(hole[0].Time) / 2)
		if !slices.ContainsFunc(gaps, func(g southbound.Gap) bool {
			return g.From.Before(middle) && g.To.After(middle) && strings.Contains(g.Reason, reason)
		}) {
			t.Errorf("no gap that says %q covers the time between %v: %v", reason, hole, gaps)
		}
	}
}

func TestVanishedNodeIsBadAndRetriedWhileTheRestFlow(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{}", "count('A', 100); add('B', 'Double', 1.5)")
	run := p.read("", "A", "B")
	a, b := p.address("A"), p.address("B")
	waitFor(t, run, b, 0, has("1.5"))

	p.restart("{}", "count('A', 100)")
	equal(t, "status", waitFor(t, run, b, 0, is(tag.Bad)).Status, 0x80340000)
	waitWarning(t, run, b, "no such node")
	waitFor(t, run, a, len(run.Readings(a)), is(tag.Good))

	p.do("add('B', 'Double', 2.5)")
	waitFor(t, run, b, 0, has("2.5"))
	waitWarning(t, run, b, "")
	equal(t, "readings", summary(run.Readings(b)), "1.5 Stale Bad 2.5")
}

func TestNodeThatIsDeletedAndMadeAgainFlowsAgain(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"poll: false", "poll: true"} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			p := sharedPlant(t, "add('A', 'Int32', 1)")
			run := p.read(options, "A")
			run.WaitReadings("", 1)
			p.do("ns.deleteNode(node('A'))")
			waitFor(t, run, p.address("A"), 0, is(tag.Bad))
			p.do("add('A', 'Int32', 2)")
			equal(t, "readings", summary(run.WaitReadings("", 3)), "1 Bad 2")
		})
	}
}

func TestValuesOfABriefCutAreRecovered(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100); add('Still', 'Int32', 7)")
	dir := trustedDir(t, p)
	proxy := p.behindProxy()
	c := p.config("every: 50ms", "N", "Still")
	c.Dir = dir
	run := p.start(c)
	outage(p, run, proxy, 10, "")
	outage(p, run, proxy, 10, "")
	checkNothingLost(t, run, p.address("N"))
	equal(t, "sessions", p.do("return sessions().length"), "1")

	// A value that did not change is current again, and marked as a possible copy.
	still := run.WaitReadings(p.address("Still"), 5)
	equal(t, "the still tag", summary(still), "7 Stale 7 Stale 7")
	for _, e := range run.Events() {
		if slices.ContainsFunc(e.Readings, func(r tag.Reading) bool { return r.Address == still[0].Address && r.Quality == tag.Good }) {
			equal(t, "marked as current", e.Current, true)
		}
	}
}

func TestValueThatChangedDuringACutEndsAsCurrent(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('Step', 'Int32', 0)")
	proxy := p.behindProxy()
	run := p.read("", "Step")
	run.WaitReadings("", 1)
	proxy.Down()
	run.WaitUp(false)
	p.do("node('Step').setValueFromSource({dataType: 'Int32', value: 1})")
	proxy.Restore()
	testenv.Eventually(t, "the new value as the current one", func() bool {
		return slices.ContainsFunc(run.Events(), func(e southbound.Event) bool { return e.Current && e.Readings[0].Value == tag.Int(1) })
	})
}

func TestNotificationsThatASilentLinkSwallowedAreRepublished(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100)")
	proxy := p.behindProxy()
	run := p.read("", "N")
	run.WaitReadings("", 3)
	proxy.Swallow()
	run.WaitUp(false)
	if got := run.Supervisor.Status().Error; !strings.Contains(got, "silent for 10s") {
		t.Errorf("the source is down with %q", got)
	}
	proxy.Restore()
	waitFor(t, run, p.address("N"), 0, has(p.do("return value('N') + 3")))
	checkNothingLost(t, run, p.address("N"))
	if run.Supervisor.Status().Counts["republished"] == 0 {
		t.Error("nothing was republished")
	}
}

func TestNotificationsThatTheServerForgotAreAGap(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100)")
	run := p.read("", "N")
	run.WaitReadings("", 3)
	// The server numbers and drops the next five messages.
	end := p.do(`const s = subscriptions()[0], engine = s.publishEngine, send = engine._send_response.bind(engine);
		let left = 5;
		engine._send_response = (sub, response) => {
			if (!response.notificationMessage.notificationData?.length || left-- <= 0) return send(sub, response);
			s.acknowledgeNotification(response.notificationMessage.sequenceNumber);
		};
		return value('N') + 15`)
	waitFor(t, run, p.address("N"), 0, has(end))
	checkLossIsAGap(t, run, p.address("N"), "no longer had")
}

func TestQueueOverflowIsAGap(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100)")
	proxy := p.behindProxy()
	run := p.read("queue_size: 3", "N")
	outage(p, run, proxy, 20, "")
	checkLossIsAGap(t, run, p.address("N"), "overflowed")
	equal(t, "scope", run.Gaps()[0].Scope, p.address("N"))
}

func TestCutIsAGapWhereTheServerQueuesNothing(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 400)")
	proxy := p.behindProxy()
	run := p.read("queue_size: 1", "N")
	outage(p, run, proxy, 6, "")
	if len(run.Gaps()) == 0 {
		t.Error("there is no gap")
	}
}

func TestSessionThatTheServerEndsIsReplaced(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100)")
	run := p.read("", "N")
	run.WaitReadings("", 3)
	old := p.do("const id = subscriptions()[0].id; endSessions(true); return id")
	waitFor(t, run, p.address("N"), 0, is(tag.Stale))
	waitFor(t, run, p.address("N"), len(run.Readings("")), is(tag.Good))
	equal(t, "a new subscription", p.do("return subscriptions().map(s => s.id != %s)", old), "[true]")
	equal(t, "gaps", len(run.Gaps()), 1)
}

func TestSubscriptionThatOutlivesItsSessionIsTransferred(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100)")
	dir := trustedDir(t, p)
	proxy := p.behindProxy()
	c := p.config("every: 50ms, username: operator, password: pässword", "N")
	c.Dir = dir
	run := p.start(c)
	run.WaitReadings("", 1)
	old := p.do("return subscriptions().map(s => s.id)")
	outage(p, run, proxy, 10, "endSessions(false)")
	equal(t, "subscriptions", p.do("return subscriptions().map(s => s.id)"), old)
	checkNothingLost(t, run, p.address("N"))
}

func TestSilentSubscriptionOnALiveLinkIsRebuilt(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100)")
	run := p.read("", "N")
	run.WaitReadings("", 3)
	p.do("subscriptions()[0]._stop_timer()")
	waitFor(t, run, p.address("N"), 0, is(tag.Stale))
	waitFor(t, run, p.address("N"), len(run.Readings("")), is(tag.Good))
	checkLossIsAGap(t, run, p.address("N"), "subscription has been silent")
	equal(t, "sessions", p.do("return sessions().length"), "1")
}

func TestHealthyLinkIsNeverRebuilt(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('Busy', 1000); add('Still', 'Int32', 1)")
	// One subscription only ever has values, and the other only keep-alives. The server
	// counts cycles for those, and skips short ones while the other tests keep it busy.
	busy, still := p.read("timeout: 8s", "Busy"), p.start(p.config("security: none, every: 1s, timeout: 8s", "Still"))
	busy.WaitReadings("", 24)
	for _, run := range []*sourcetest.Run{busy, still} {
		status := run.Supervisor.Status()
		equal(t, "connections", status.Counts["connections"], 1)
		equal(t, "up", status.Up, true)
	}
	if alive := still.Supervisor.LastAlive(); !alive.After(busy.Readings("")[5].Time) {
		t.Errorf("keep-alives last counted as life at %v", alive)
	}
}

func TestHistoryFillsWhatALostSessionMissed(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "keepHistory(count('N', 100))")
	proxy := p.behindProxy()
	run := p.read("", "N")
	outage(p, run, proxy, 10, "endSessions(true)")
	testenv.Eventually(t, "the backfill", func() bool { return len(skipped(run.Readings(""))) == 0 })
	seen, past := map[tag.Value]bool{}, 0
	for _, r := range run.Readings("") {
		if r.Quality == tag.Good && seen[r.Value] {
			t.Errorf("%v came twice", r.Value)
		}
		if seen[r.Value] = true; r.Historical {
			past++
		}
	}
	if past < 9 {
		t.Errorf("%d readings are historical", past)
	}
}

func TestHistoryIsReadInPages(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "scope.t0 = Date.now() + 1000; keepHistory(add('A', 'Int32', 0)); set('A', 0, 0, new Date(t0))")
	proxy := p.behindProxy()
	run := p.read("poll: true", "A")
	run.WaitReadings("", 1)
	proxy.Down()
	run.WaitUp(false)
	p.do("for (let i = 1; i <= 2500; i++) set('A', i, 0, new Date(t0 + i))")
	proxy.Restore()
	readings := run.WaitReadings("", 2502) // with the Stale one
	equal(t, "holes", len(skipped(readings)), 0)
	equal(t, "backfilled", run.Supervisor.Status().Counts["backfilled"], 2499)
}

func TestMovedNamespaceNeverGivesAnotherNodesValue(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{}", "add('A', 'Double', 1)")
	c := p.config("security: none, every: 50ms", "A")
	c.Tags, c.Dir = append(c.Tags, southbound.Tag{Address: "ns=2;s=A"}), t.TempDir()
	run := p.start(c)
	run.WaitReadings("", 2)

	p.restart("{}, ['urn:ahead']", "add('A', 'Double', 2)") // Now ns=2;s=A holds -1.
	for _, row := range c.Tags {
		equal(t, row.Address, summary(run.WaitReadings(row.Address, 3)), "1 Stale 2")
	}
	waitWarning(t, run, "ns=2", p.uri)

	run.Stop()
	equal(t, "after a restart of the gateway", summary(p.start(c).WaitReadings("ns=2;s=A", 1)), "2")
}

func TestNamespaceThatAppearsLaterIsFound(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('A', 'Int32', 1)")
	late := "nsu=" + p.uri + ":late;s=B"
	c := p.config("security: none", "A")
	c.Tags = append(c.Tags, southbound.Tag{Address: late})
	run := p.start(c)
	waitWarning(t, run, late, "no namespace")
	run.WaitReadings(p.address("A"), 1)
	p.do("scope.ns = space.registerNamespace(uri + ':late'); add('B', 'Int32', 2)")
	equal(t, "readings", summary(run.WaitReadings(late, 2)), "Bad 2")
	equal(t, "connections", run.Supervisor.Status().Counts["connections"], 1)
}

func TestServerThatIsNotRunningIsDown(t *testing.T) {
	t.Parallel()
	p := ownPlant(t, "{}", "add('A', 'Int32', 1)")
	run := p.read("", "A")
	run.WaitReadings("", 1)
	p.do("server.engine.setServerState(ua.ServerState.Suspended)")
	testenv.Eventually(t, "the state to be reported", func() bool { return strings.Contains(run.Supervisor.Status().Error, "Suspended") })
	p.do("server.engine.setServerState(ua.ServerState.Running)")
	equal(t, "readings", summary(run.WaitReadings("", 3)), "1 Stale 1")
}

func TestNotificationsAreAcknowledgedOnlyOnceStored(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "add('A', 'Int32', 0)")
	run := p.read("", "A")
	run.WaitReadings("", 1)
	const unacknowledged = "subscriptions()[0].getAvailableSequenceNumbers().length"
	p.until(unacknowledged + " == 0")
	run.HoldAcks(true)
	for i := 1; i <= 8; i++ {
		p.do("set('A', %d)", i)
		run.WaitReadings("", i+1)
	}
	equal(t, "unacknowledged messages", p.do("return "+unacknowledged), "8")
	run.HoldAcks(false)
	p.until(unacknowledged + " == 0")
}

func TestProbeHasItsOwnSessionAndLeavesNothing(t *testing.T) {
	t.Parallel()
	p := sharedPlant(t, "count('N', 100)")
	c := p.config("security: none, every: 50ms", "N")
	c.Dir = t.TempDir()
	gateway := p.start(c)
	gateway.WaitReadings("", 1)
	c.Probe = true
	probe := p.start(c)
	probe.WaitReadings("", 3)
	p.do("scope.probe = sessions().find(s => s.sessionName.includes('probe'))")
	equal(t, "the probe's timeout", p.do("return probe.sessionTimeout"), strconv.Itoa(int(30*time.Second/time.Millisecond)))
	probe.Stop()
	p.until("probe.status != 'active' && sessions().length == 1")
	gateway.WaitReadings("", len(gateway.Readings(""))+3)
	checkNothingLost(t, gateway, p.address("N"))
}
