package northbound_test

import (
	"slices"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/northbound"
)

func TestBoundsOnWhatIsInFlight(t *testing.T) {
	for options, bound := range map[string]struct{ records, bytes int }{
		"max_in_flight: 8":          {8, 4 << 20},
		"max_in_flight_size: 10KiB": {256, 10 << 10},
	} {
		onBench(t, func(b *bench) {
			b.store(500)
			b.start(options).WaitDrained()
			var records, bytes int
			for _, window := range b.broker.windows {
				size := 0
				for _, r := range window {
					size += r.Size()
				}
				records, bytes = max(records, len(window)), max(bytes, size)
			}
			if records > bound.records || bytes > bound.bytes || records < 8 {
				b.Errorf("with %s, up to %d records and %d bytes were in flight", options, records, bytes)
			}
			b.checkAll()
		})
	}
}

func TestRateCap(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.latency = 200 * time.Millisecond
		b.store(5000)
		run := b.start("max_rate: 10kB")
		time.Sleep(time.Minute)
		if sent := run.Status().Bytes; sent < 570_000 || sent > 605_000 {
			b.Errorf("%d bytes in a minute at 10 kB a second", sent)
		}
	})
}

func TestFeedsTakeTurns(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.latency = 100 * time.Millisecond
		other := sinktest.NewFeed(sinktest.Site, "other")
		b.store(5000)
		other.Append(b.Messages(5000, b.temp)...)
		run := sinktest.Start(b.T, b.broker.connector(), "max_in_flight: 20", b.feed, other)
		time.Sleep(10 * time.Second)
		s := run.Status().Streams
		if one, two := s["plant"].Delivered, s["other"].Delivered; one < 900 || two < 900 {
			b.Errorf("%d and %d were delivered, of about 2000", one, two)
		}
	})
}

func TestLiveFirst(t *testing.T) {
	onBench(t, func(b *bench) {
		const backlog, options = 3000, "drain: live_first\nmax_in_flight: 20"
		b.broker.latency = 300 * time.Millisecond // so that the live lane is never empty
		b.store(backlog)
		run := b.start(options)
		edited := b.Series("oven", "temp", "edited")
		for i := range 300 {
			b.feed.Append(b.Message(edited))
			if time.Sleep(100 * time.Millisecond); i == 150 {
				run.Stop()
				run = b.start(options)
			}
		}
		time.Sleep(time.Second)
		if s := run.Status(); s.Streams["plant"].Waiting < 1000 || s.Streams["plant"].Delivered < 1000 || !slices.Contains(b.numbers(), backlog+299) {
			b.Errorf("the newest message has not arrived, or the lanes did not share: %+v", s)
		}
		run.WaitDrained()
		run.CheckBooks("plant", northbound.Books{Stored: backlog + 300, Delivered: backlog + 300})

		arrivals := b.arrivals()
		leap := arrivals[0].Number
		for i, a := range arrivals {
			if a.Number >= leap {
				arrivals[i].Key = "live"
			}
			// The backlog's older context must not be the last word on a live reading for long.
			if a.Number == backlog+299 && a.Label != "edited" {
				b.Errorf("the newest reading came under the label %q", a.Label)
			}
		}
		if leap < backlog-1 {
			b.Errorf("reading %d came first", leap)
		}
		sinktest.Check(b.T, arrivals, sinktest.Numbers(b.feed.Messages()...), true)
	})
}
