package mqtt

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
)

// Mosquitto queues 1,000 messages beyond its window, and silently drops the rest.
func TestABurstArrivesWhole(t *testing.T) {
	const burst = 5000
	eachPeer(t, func(t *testing.T, p *peer) {
		run := p.start(sourcetest.Config{CommitEvery: 200 * time.Millisecond})
		begin := time.Now()
		if p.protocol == "5" {
			var lines strings.Builder
			for i := range burst {
				fmt.Fprintln(&lines, i)
			}
			p.publish("plant/n", lines.String())
		} else {
			// With 20 in flight, no reader outruns a publisher that never waits.
			count(t, client(t, p.URL()), burst, 0)
		}
		wantCount(t, run, burst)
		took := time.Since(begin)
		t.Logf("%d commits in %v", run.Commits(), took)
		if early := run.Commits() - int(took/(200*time.Millisecond)); early > map[string]int{"5": 25, "3.1.1": burst / 10}[p.protocol] {
			t.Errorf("%d commits were early", early)
		}
	})
}

func TestASmallWindowNeverWaitsForACommit(t *testing.T) {
	testenv.EachMosquitto(t, func(t *testing.T, program string) {
		p, dir := startPeer(t, program, "3.1.1"), t.TempDir()
		p.start(sourcetest.Config{Dir: dir}).Stop()
		count(t, client(t, p.URL()), 900, 0)
		wantCount(t, p.start(sourcetest.Config{Dir: dir, CommitEvery: time.Hour}), 900)
	})
}

func TestATrickleCausesNoFlush(t *testing.T) {
	t.Parallel()
	eachPeer(t, func(t *testing.T, p *peer) {
		run := p.start(sourcetest.Config{CommitEvery: time.Hour})
		count(t, client(t, p.URL()), 18, 50*time.Millisecond)
		if wantCount(t, run, 18); run.Commits() != 0 {
			t.Errorf("%d commits", run.Commits())
		}
	})
}

func TestTheWindowIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	p := startPeer(t, "", "5")
	run := p.start(sourcetest.Config{CommitEvery: time.Hour})
	for range 6 {
		p.publish("plant/big", strings.Repeat(" ", 4<<20-1)+"1")
	}
	if run.WaitReadings("plant/big", 6); run.Commits() == 0 {
		t.Error("24 MiB were taken without a commit")
	}
}

// simulate drives a window with a model of a broker, in steps of 100 µs for 20 s.
// The store commits every 200 ms, or 3 ms after a flush.
func simulate(erratic bool, brokerWindow int, roundTrip time.Duration, published func(at time.Duration) int) (flushes, longestQueue int) {
	const step, never = 100 * time.Microsecond, time.Hour
	w := newWindow(func() {}, erratic)
	w.setRoundTrip(roundTrip)
	queued, inFlight, acked := 0, 0, map[time.Duration]int{}
	timer, commit := never, 200*time.Millisecond
	for at := time.Duration(0); at < 20*time.Second; at += step {
		now := time.Unix(1, int64(at))
		queued, inFlight = queued+published(at), inFlight-acked[at]
		for ; queued > 0 && inFlight < brokerWindow; queued, inFlight = queued-1, inFlight+1 {
			w.add(100, now)
			if flush, wait := w.decide(); flush {
				timer = at
			} else if timer > at {
				timer = at + cmp.Or(wait, never)
			}
		}
		if at >= timer && commit > at+3*time.Millisecond {
			flushes, commit = flushes+1, at+3*time.Millisecond
		}
		if at >= commit {
			acked[at+roundTrip] = w.messages
			for w.messages > 0 {
				w.release(100, now)
			}
			timer, commit = never, at+200*time.Millisecond
		}
		longestQueue = max(longestQueue, queued)
	}
	return flushes, longestQueue
}

func TestFlushesOnlyWhereTheBrokerWouldStall(t *testing.T) {
	const ms = time.Millisecond
	every := func(period time.Duration, n int) func(time.Duration) int {
		return func(at time.Duration) int {
			if at%period == 0 {
				return n
			}
			return 0
		}
	}
	random := func(perSecond int) func(time.Duration) int {
		r := rand.New(rand.NewPCG(1, 1))
		return func(time.Duration) int { return max(0, 1-r.IntN(10000)/perSecond) }
	}
	// In 20 s there are 100 regular commits. A small window needs one for each time
	// that it fills, and is allowed a tenth more.
	for _, c := range []struct {
		name                string
		window              int
		roundTrip           time.Duration
		published           func(time.Duration) int
		maxFlushes, maxHeld int
	}{
		{"one a second", 20, ms, every(time.Second, 1), 0, 0},
		{"a random trickle", 20, ms, random(20), 0, 0},
		{"a regular trickle", 20, ms, every(20*ms, 1), 0, 1},
		{"steady, in a large window", 4000, ms, random(2000), 25, 0},
		{"small bursts, in a large window", 4000, ms, every(20*ms, 15), 10, 0},
		{"twice the half window per commit", 4000, ms, every(ms, 20), 200, 0},
		{"steady, in a window of 20", 20, ms, random(2000), 2200, 100},
		{"slow, in a window of 20", 20, ms, random(300), 330, 100},
		{"a window of 32, far away", 32, 50 * ms, random(400), 400, 200},
		{"a window of 1", 1, ms, random(50), 1100, 100},
	} {
		for _, v311 := range []bool{false, true} {
			flushes, held := simulate(v311, c.window, c.roundTrip, c.published)
			if t.Logf("%s (3.1.1: %v): %d flushes, and at most %d held by the broker", c.name, v311, flushes, held); flushes > c.maxFlushes || held > c.maxHeld {
				t.Errorf("want at most %d and %d", c.maxFlushes, c.maxHeld)
			}
		}
	}
	// Only MQTT 5 can tell these from a small window.
	if flushes, _ := simulate(false, 4000, ms, every(7*ms, 15)); flushes > recheckEvery+10 {
		t.Errorf("small bursts in step with the commits caused %d flushes", flushes)
	}
}
