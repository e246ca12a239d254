package sourcetest

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// recoveryLimit is how soon data must flow again once a peer is back.
const recoveryLimit = 15 * time.Second

// Peer is a running server or broker with a tag that changes several times a
// second, for as long as it runs.
type Peer struct {
	Addr    string // its loopback host:port
	Address string // the tag's
	// Config describes a source that reaches the peer at addr.
	Config func(addr string) Config
	// Restart stops the peer, and returns once it serves again on Addr.
	Restart func(t *testing.T)
	// OwnGoroutines is the package of a peer that runs in the test's process. Its
	// goroutines are no leak.
	OwnGoroutines string
	// Quiet, if set, ends what changes the tag from within the test's process, whose
	// goroutines could be taken for the source's.
	Quiet func()
}

// Suite cuts, stalls and restarts a source's peer. Each time the source must
// notice, mark its tag Stale once, and recover unaided; at the end it must
// leave no goroutine behind. It cannot run in parallel with other tests.
func Suite(t *testing.T, connector southbound.Connector, peer Peer) {
	proxy := testenv.StartProxy(t, peer.Addr)
	before := goleak.IgnoreCurrent()
	proxy.Down()
	run := Start(t, connector, peer.Config(proxy.Addr))
	count := func(q tag.Quality) (n int) {
		for _, r := range run.Readings(peer.Address) {
			if r.Quality == q {
				n++
			}
		}
		return n
	}
	recovers := func(from string) {
		t.Helper()
		back, seen := time.Now(), count(tag.Good)
		proxy.Restore()
		run.wait("data after "+from, func() bool { return run.Supervisor.Status().Up && count(tag.Good) > seen })
		took := time.Since(back)
		t.Logf("data flowed %v after %s", took.Round(time.Millisecond), from)
		if took > recoveryLimit {
			t.Errorf("that is more than %v", recoveryLimit)
		}
	}

	run.wait("the first failure", func() bool { return run.Supervisor.Status().Error != "" })
	recovers("a start without the peer")
	for _, fault := range []struct {
		name  string
		cause func()
	}{
		{"a cut", proxy.Down},
		{"a stall", proxy.Swallow},
		{"a restart", func() { proxy.Down(); peer.Restart(t) }},
	} {
		stale := count(tag.Stale)
		fault.cause()
		run.WaitUp(false)
		run.wait("a Stale reading after "+fault.name, func() bool { return count(tag.Stale) > stale })
		recovers(fault.name)
		if n := count(tag.Stale) - stale; n != 1 {
			t.Errorf("%s made the tag Stale %d times, want once", fault.name, n)
		}
	}
	if len(run.Gaps()) == 0 {
		t.Error("the peer restarted and forgot everything, but no gap was recorded")
	}

	if peer.Quiet != nil {
		peer.Quiet()
	}
	run.Stop()
	proxy.Down()
	err := goleak.Find(before, goleak.IgnoreAnyFunction("os/exec.(*Cmd).Wait"), goleak.IgnoreAnyFunction("os/exec.(*Cmd).Start.func2"))
	if err == nil {
		return
	}
	for _, stack := range strings.Split(err.Error(), "on top of the stack:")[1:] {
		if peer.OwnGoroutines == "" || !strings.Contains(stack, "created by "+peer.OwnGoroutines) {
			t.Errorf("a goroutine is left:%s", stack)
		}
	}
}
