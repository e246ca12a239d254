package northbound_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// TestRandomFailuresAndCrashes draws settings, a workload and failures from a
// seed. Whatever happens, every reading arrives and the books balance. It
// arrives once if the sink can read back, and in order unless the settings or
// the broker give that up.
func TestRandomFailuresAndCrashes(t *testing.T) {
	for seed := range uint64(80) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { playRandomly(t, seed) })
		})
	}
}

func playRandomly(t *testing.T, seed uint64) {
	random, fate := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	drain := pick("in_order", "in_order", "live_first")
	options := fmt.Sprintf("drain: %s\nmax_in_flight: %s\n%s", drain, pick("1", "7", "256"),
		pick("", "", "batch: 5", "batch: {max_messages: 40, wait: 50ms}"))
	broker := &standIn{
		maxRecord: 4000, key: pick("", "{stream}.{asset}"), latency: 5 * time.Millisecond,
		resumes: random.IntN(3) > 0, independent: random.IntN(4) == 0,
	}
	broker.judge = func(*northbound.Record) (bool, northbound.Outcome) {
		switch fate.IntN(120) {
		case 0, 1:
			return fate.IntN(2) == 0, northbound.Outcome{Verdict: northbound.Unknown, Err: errLink}
		case 2, 3:
			return false, northbound.Outcome{Verdict: northbound.Retry, Err: errors.New("busy")}
		case 4:
			return false, northbound.Outcome{Verdict: northbound.BadConfig, Err: errors.New("denied")}
		}
		return true, northbound.Outcome{Verdict: northbound.Accepted}
	}
	t.Logf("%q to %+v", options, broker)

	plant, feed := sinktest.NewPlant(t), sinktest.NewFeed(sinktest.Site, "plant")
	var want []int64
	var poison uint64
	store := func() {
		series := make([]*message.Series, random.IntN(5))
		for i := range series {
			series[i] = plant.Series(pick("oven", "press", "pump"), pick("a", "b"), "")
		}
		m := plant.Message(series...)
		switch random.IntN(30) {
		case 0:
			feed.Append(plant.Bulky(5000, plant.Series("oven", "a", "")))
			poison++
			return
		case 1, 2, 3:
			m = plant.Bulky(1500, series...)
		}
		feed.Append(m)
		want = append(want, sinktest.Numbers(m)...)
	}

	run := sinktest.Start(t, broker.connector(), options, feed)
	for range 60 {
		switch random.IntN(10) {
		case 0:
			run.Stop()
			feed.Crash()
			run = sinktest.Start(t, broker.connector(), options, feed)
		case 1:
			broker.setDown(errLink)
		case 2, 3:
			broker.setDown(nil)
		case 4, 5:
			feed.Sync()
		default:
			for range random.IntN(20) {
				store()
			}
		}
		time.Sleep(time.Duration(random.IntN(1<<random.IntN(11))) * time.Millisecond)
		if b := run.Status().Streams["plant"]; b.Waiting > b.Stored || b.DeadLettered > poison {
			t.Fatalf("the books are %+v", b)
		}
	}
	broker.change(func() { broker.down, broker.judge = nil, nil })
	run.WaitDrained()
	end, _ := feed.End()
	run.CheckBooks("plant", northbound.Books{Stored: end, Delivered: end - poison, DeadLettered: poison})

	arrivals := sinktest.Decode(t, broker.received())
	for i := 0; broker.independent && i < len(arrivals); i++ {
		arrivals[i].Label = "any" // The broker may have refused a context, and taken what came next.
	}
	if broker.independent || drain == "live_first" {
		slices.SortStableFunc(arrivals, func(a, b sinktest.Arrival) int { return cmp.Compare(a.Number, b.Number) })
	}
	sinktest.Check(t, arrivals, want, broker.resumes)
}
