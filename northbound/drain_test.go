package northbound_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// discard accepts everything, once it has called during.
type discard struct{ during func() }

func (discard) Open(context.Context) (northbound.Traits, error) { return northbound.Traits{}, nil }
func (discard) Close() error                                    { return nil }
func (d discard) Send(_ context.Context, records []northbound.Record) []northbound.Outcome {
	d.during()
	return slices.Repeat([]northbound.Outcome{{Verdict: northbound.Accepted}}, len(records))
}

// BenchmarkDrain measures the forwarder alone, and the most heap that it holds
// beyond the feed's, for two lengths of backlog.
func BenchmarkDrain(b *testing.B) {
	for _, c := range []struct {
		name, options      string
		messages, readings int
	}{
		{"single", "", 100_000, 1},
		{"hundreds", "", 2000, 100},
		{"hundreds, long", "", 20_000, 100},
		{"zstd", "batch: {compression: zstd}", 2000, 100},
	} {
		b.Run(c.name, func(b *testing.B) {
			plant, feed := sinktest.NewPlant(b), sinktest.NewFeed(sinktest.Site, "plant")
			series := make([]*message.Series, c.readings)
			for i := range series {
				series[i] = plant.Series("oven", fmt.Sprint("t", i), "")
			}
			feed.Append(plant.Messages(c.messages, series...)...)
			drain := func(during func()) {
				connector := northbound.Connector{New: func(northbound.Setup) northbound.Sink { return discard{during} }}
				northbound.Rewind(feed, 0)
				run := sinktest.Start(b, connector, c.options, feed)
				run.WaitDrained()
				run.Stop()
			}
			before := liveHeap()
			most := before
			drain(func() { most = max(most, liveHeap()) })
			for b.Loop() {
				drain(func() {})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(c.messages*c.readings), "ns/reading")
			b.ReportMetric(float64(most-before)/(1<<20), "MiB-held")
		})
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
