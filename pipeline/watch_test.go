package pipeline

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// story lists a stream's readings, with "*" on those that are stamped on receipt.
func story(t *testing.T, g *Gateway, stream string) string {
	check(t, g.store.Sync(context.Background()))
	var words []string
	for _, r := range readings(t, g, stream) {
		word := fmt.Sprint(strings.TrimPrefix(r.Series.Name, "feed/"), "=", r.Value, ":", r.Quality)
		if r.Flags&message.OnReceipt != 0 {
			word += "*"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func current(e southbound.Event) southbound.Event {
	e.Current = true
	return e
}

func TestTagThatDoesNotReturnAfterARestartGoesStaleOnce(t *testing.T) {
	p := newPlant(t, "")
	g := p.start()
	emit(t, g, eventOf(2, tag.Int(7)))
	check(t, g.Close())

	g = p.start()
	emit(t, g, current(eventOf(1, tag.Int(7))))
	g.missTags(t.Context(), time.Now().Add(-returnWithin))
	if got := story(t, g, "plant"); got != "t0=7:Good t1=7:Good" {
		t.Errorf("before its time is up: %s", got)
	}
	for range 2 {
		g.missTags(t.Context(), time.Now().Add(returnWithin))
	}
	emit(t, g, current(eventOf(2, tag.Int(7))))
	if got := story(t, g, "plant"); got != "t0=7:Good t1=7:Good t1=:Stale* t1=7:Good*" {
		t.Errorf("got %s", got)
	}
}

func TestStaleMarksDoNotMoveTheStartOfAGap(t *testing.T) {
	p := newPlant(t, "")
	g := p.start()
	emit(t, g, eventOf(1, tag.Int(7)))
	check(t, g.Close())
	stopped := time.Now()

	p.loader.Connectors.Sources[0].New = func(southbound.Setup) southbound.Source { return deadSource{} }
	g = p.start()
	g.missTags(t.Context(), time.Now().Add(returnWithin))
	check(t, g.Close())

	g = p.start()
	alive := g.now.Load().sources["feed"].supervisor.LastAlive()
	if got := story(t, g, "plant"); got != "t0=7:Good t0=:Stale*" || alive.IsZero() || alive.After(stopped) {
		t.Errorf("got %s, and a source alive at %v, after %v", got, alive, stopped)
	}
}

type deadSource struct{}

func (deadSource) Run(context.Context, *southbound.Output) error { return errors.New("no answer") }

func TestPresentValueFromBeforeAStaleMarkEndsIt(t *testing.T) {
	g := newPlant(t, "").start()
	lose := func() {
		check(t, g.now.Load().sources["feed"].Stale(t.Context(), time.Now(), func(string) bool { return true }))
	}
	emit(t, g, eventOf(1, tag.Int(1)))
	lose()
	emit(t, g, eventOf(1, tag.Int(2))) // recovered, and then read again
	emit(t, g, current(eventOf(1, tag.Int(2))))
	lose()
	emit(t, g, current(eventOf(1, tag.Int(3))))
	emit(t, g, current(eventOf(1, tag.Int(3))))
	if got := story(t, g, "plant"); got != "t0=1:Good t0=:Stale* t0=2:Good t0=2:Good* t0=:Stale* t0=3:Good t0=3:Good*" {
		t.Errorf("got %s", got)
	}
}

func TestBlockageThatARestartEndedIsAGap(t *testing.T) {
	p := newPlant(t, "")
	g := p.start()
	g.watcher.stop()
	g.store.Remember(blockedKey, binary.AppendVarint(nil, 1e9))
	check(t, g.Close())

	g = p.start()
	testenv.Eventually(t, "a gap", func() bool { return g.Status().Streams["plant"].End > 0 })
	for m, err := range g.store.Log("plant").Messages(0) {
		if check(t, err); !strings.Contains(fmt.Sprint(m.Quads), `startedAtTime> "1970-01-01T00:00:01Z"`) {
			t.Errorf("got %v", m.Quads)
		}
	}
}

func TestWindowsAroundAGapAreUncertain(t *testing.T) {
	g := newPlant(t, strings.Replace(minuteStream, "max, count", "count", 1)).start()
	emitAt(t, g, 1, 0, 60)
	check(t, g.now.Load().sources["feed"].Gap(t.Context(), southbound.Gap{To: time.Now(), Reason: "a test"}))
	emitAt(t, g, 1, 120, 180, 9000, 9001)
	results(t, g, "minute", 4)
	if got := strings.ReplaceAll(story(t, g, "minute"), "minute/feed/t0/count=1:", ""); got != "Good Uncertain Uncertain Good" {
		t.Errorf("got %s", got)
	}
}
