package pipeline

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

func awaitStall(t *testing.T, g *Gateway, part string) {
	testenv.Eventually(t, part, func() bool {
		err := g.Stalled(time.Millisecond)
		return err != nil && strings.Contains(err.Error(), part)
	})
}

func TestWaitingIsNoStall(t *testing.T) {
	g := newPlant(t, "sinks: {cloud: {type: down}}").start()
	emit(t, g, eventOf(1, tag.Int(1)))
	check(t, g.Stalled(time.Minute))
}

// deafSink does not return from Open until it is let go.
type deafSink struct {
	downSink
	release chan struct{}
}

func (s deafSink) Open(ctx context.Context) (northbound.Traits, error) {
	<-s.release
	return s.downSink.Open(ctx)
}

func TestSinkThatOverstaysItsDeadlineIsAStall(t *testing.T) {
	g := newPlant(t, "sinks: {cloud: {type: down}}").start()
	s, deaf := g.now.Load().sinks["cloud"], deafSink{release: make(chan struct{})}
	defer close(deaf.release)
	s.stop()
	s.calls.Sink = deaf
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	go func() { _, _ = s.calls.Open(ctx) }()
	awaitStall(t, g, "the sink cloud has hung")
}

func TestHungStreamIsAStall(t *testing.T) {
	g := newPlant(t, minuteStream).start()
	awaitStreams(t, g, time.Now().Add(-time.Hour))
	g.steps.mu.Lock() // Each of its steps takes this.
	defer g.steps.mu.Unlock()
	awaitStall(t, g, "the stream minute has hung")
}

func TestHungWriterAndReloadAreStalls(t *testing.T) {
	g := newPlant(t, "").start()
	release, held := make(chan struct{}), make(chan struct{})
	defer close(release)
	check(t, g.now.Load().sources["feed"].Emit(t.Context(), southbound.Event{Ack: func() { close(held); <-release }}))
	<-held
	awaitStall(t, g, "the store's writer has hung")

	g.changing.Lock()
	defer g.changing.Unlock()
	awaitStall(t, g, "a reload has hung")
}
