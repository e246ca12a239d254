package opcua_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/internal/sourcetest"
	"github.com/taglift/taglift/internal/testenv"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua"
	"github.com/taglift/taglift/tag"
)

const loadTags = 50_000

// tally stands in for the store. It wants each tag to count up from 0.
type tally struct {
	southbound.Destination // nil: the source uses no other method

	mu       sync.Mutex
	next     map[string]int64
	readings int
	faults   []string
	slowest  time.Duration
}

func (y *tally) Emit(_ context.Context, e southbound.Event) error {
	y.mu.Lock()
	defer y.mu.Unlock()
	now := time.Now()
	for _, r := range e.Readings {
		if want := y.next[r.Address]; r.Quality != tag.Good || r.Value != tag.Int(want) {
			y.faults = append(y.faults, fmt.Sprintf("%s is %v (%v), want %d", r.Address, r.Value, r.Quality, want))
		} else if want > 0 {
			y.slowest = max(y.slowest, now.Sub(r.Time))
		}
		y.next[r.Address] = r.Value.Int() + 1
	}
	y.readings += len(e.Readings)
	if e.Ack != nil {
		e.Ack()
	}
	return nil
}

func (y *tally) Gap(_ context.Context, g southbound.Gap) error {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.faults = append(y.faults, "a gap: "+g.Reason)
	return nil
}

func (y *tally) Stale(ctx context.Context, _ time.Time, _ func(string) bool) error {
	return y.Gap(ctx, southbound.Gap{Reason: "the source went down"})
}

func (y *tally) await(b *testing.B, readings int) {
	testenv.Eventually(b, fmt.Sprint(readings, " readings"), func() bool {
		y.mu.Lock()
		defer y.mu.Unlock()
		if len(y.faults) > 0 {
			b.Fatalf("%d faults; the first: %s", len(y.faults), y.faults[0])
		}
		return y.readings >= readings
	})
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkFiftyThousandTags reads 50,000 tags, with encryption, that each change
// once a second. It fails if one value is lost or out of order, or comes more than
// five seconds after it was due. An iteration lasts 30 s.
//
// node-opcua needs more than one ordinary processor to keep that pace. The
// stand-in needs little, and so shows what the reader can do.
func BenchmarkFiftyThousandTags(b *testing.B) {
	b.Run("node-opcua", func(b *testing.B) {
		// It takes quadratic time to fill a subscription, so they are kept small.
		const limits = "{serverCapabilities: {maxMonitoredItemsPerSubscription: 2000, maxSubscriptionsPerSession: 30}}"
		p := ownPlant(b, limits, fmt.Sprintf("scope.nodes = Array.from({length: %d}, (_, i) => add('T' + i, 'Int32', 0))", loadTags))
		hold(b, p, func(first, last int) {
			if first > 0 {
				b.Logf("node-opcua used %s s of processor time for %d s of changes", p.do(`const before = process.cpuUsage();
					await changeEverySecond(nodes, %d, %d);
					const used = process.cpuUsage(before);
					return Math.round((used.user + used.system) / 1e6)`, first, last), last-first+1)
			}
		})
	})
	b.Run("stand-in", func(b *testing.B) {
		s := newStandIn(b, "Aes256_Sha256_RsaPss", ua.MessageSecurityModeSignAndEncrypt)
		s.listen()
		const perMessage = 2000
		hold(b, s.plant, func(first, last int) {
			due := time.Now()
			for value := first; value <= last; value++ {
				for handle := 1; handle <= loadTags; handle += perMessage {
					time.Sleep(time.Until(due))
					s.change(handle, perMessage, int32(value), due)
					due = due.Add(time.Second / (loadTags / perMessage))
				}
			}
		})
	})
}

// hold reads a plant whose tags count from first to last, a step each second.
func hold(b *testing.B, p *plant, count func(first, last int)) {
	const rounds = 30
	c := in(trustedDir(b, p), p.config("timeout: 30s"))
	for i := range loadTags {
		c.Tags = append(c.Tags, southbound.Tag{Address: p.address(fmt.Sprint("T", i))})
	}
	source, err := sourcetest.New(b, opcua.Connector(), c)
	must(b, err)
	y := &tally{next: map[string]int64{}}
	ctx, stop := context.WithCancel(b.Context())
	var wg sync.WaitGroup
	wg.Go(func() { southbound.NewSupervisor(source, y, time.Time{}, slog.New(slog.DiscardHandler)).Run(ctx) })
	defer wg.Wait()
	defer stop()
	count(0, 0)
	y.await(b, loadTags)

	done, before := 0, cpuTime(b)
	for b.Loop() {
		count(done+1, done+rounds)
		done += rounds
		y.await(b, (done+1)*loadTags)
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	rate := float64(done*loadTags) / b.Elapsed().Seconds()
	b.ReportMetric(rate, "values/s")
	b.ReportMetric(float64(cpuTime(b)-before)/float64(done*loadTags), "go-cpu-ns/value")
	b.ReportMetric(y.slowest.Seconds(), "worst-delay-s")
	if y.slowest > 5*time.Second {
		b.Errorf("nothing was lost, but only %.0f values came each second, and one was %v late", rate, y.slowest)
	}
}
