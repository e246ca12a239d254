package pipeline

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline/internal/clock"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// box stands in for a machine whose clock a test may set.
type box struct {
	offset  atomic.Int64
	steered atomic.Bool
	boot    string
}

func (b *box) start(p *plant) *Gateway {
	plan, err := p.loader.Load()
	check(p.t, err)
	g, err := Open(plan, p.loader.Log)
	check(p.t, err)
	p.t.Cleanup(func() { g.Close() })
	host := clock.Host()
	g.useClock(plan, clock.Machine{Synchronised: b.steered.Load, Boot: b.boot, Read: func() (time.Time, time.Duration) {
		shown, elapsed := host.Read()
		return shown.Add(time.Duration(b.offset.Load())), elapsed
	}})
	g.Start()
	return g
}

func untimed(n int64) southbound.Event {
	return southbound.Event{Readings: []tag.Reading{{Address: "n", Value: tag.Int(n)}}}
}

func TestReadingsSayWhetherTheClockWasSynchronised(t *testing.T) {
	p, b := newPlant(t, "clock: ntp\n"), &box{boot: "first"}
	b.offset.Store(int64(-24 * time.Hour))
	g := b.start(p)
	emit(t, g, untimed(1))
	emit(t, g, eventOf(1, tag.Int(2))) // with the device's time
	if s := g.Status(); s.Clock.Synchronised || !strings.Contains(fmt.Sprint(s.Problems()), "the clock is not synchronised") {
		t.Errorf("got %+v and %q", s.Clock, s.Problems())
	}

	b.offset.Store(0)
	b.steered.Store(true)
	testenv.Eventually(t, "a gap for the step", func() bool { return g.Status().Sources["feed"].Gaps == 1 })
	testenv.Eventually(t, "the boot to be noted", func() bool { return len(g.store.Recall(synchronisedKey)) == 1 })
	emit(t, g, untimed(3))
	if s := g.Status(); !s.Clock.Synchronised || s.Clock.Steps != 1 || len(s.Problems()) > 0 {
		t.Errorf("got %+v and %q", s.Clock, s.Problems())
	}
	var text []byte
	for m, err := range g.store.Log("plant").Messages(0) {
		check(t, err)
		text, _ = message.NewRenderer(message.NQuads).AppendDocument(text, m)
	}
	for _, want := range []string{"<urn:taglift:Uncertain>", `<urn:taglift:status> "1342111744"`, "the clock was set forward"} {
		if strings.Count(string(text), want) != 1 {
			t.Errorf("want %s once in:\n%s", want, text)
		}
	}

	// An outage of the time server casts no doubt, even across a restart. A boot does.
	b.steered.Store(false)
	for n, boot := range []string{"first", "second"} {
		check(t, g.Close())
		b.boot = boot
		g = b.start(p)
		emit(t, g, untimed(int64(4+n)))
	}
	if got := story(t, g, "plant"); got != "n=1:Uncertain* t0=2:Good n=3:Good* n=4:Good* n=5:Uncertain*" {
		t.Errorf("got %s", got)
	}
}

func TestClockThatIsBehindTheStore(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", "")
	for policy, quality := range map[string]tag.Quality{"auto": tag.Uncertain, "trusted": tag.Good} {
		p, b := newPlant(t, "store: {commit_every: 1ms}\nclock: "+policy), &box{}
		g := b.start(p)
		emit(t, g, untimed(1))
		check(t, g.Close())
		b.offset.Store(int64(-time.Hour))
		g = b.start(p)
		emit(t, g, untimed(2))
		if got := story(t, g, "plant"); got != fmt.Sprintf("n=1:Good* n=2:%v*", quality) {
			t.Errorf("%s: got %s", policy, got)
		}
	}
}
