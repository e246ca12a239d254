package northbound_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

// bench is a plant, a stream and a stand-in broker, on a simulated clock.
type bench struct {
	*testing.T
	*sinktest.Plant
	broker *standIn
	feed   *sinktest.Feed
	temp   *message.Series
}

func onBench(t *testing.T, test func(b *bench)) {
	synctest.Test(t, func(t *testing.T) {
		plant := sinktest.NewPlant(t)
		test(&bench{t, plant, &standIn{}, sinktest.NewFeed(sinktest.Site, "plant"), plant.Series("oven", "temp", "")})
	})
}

func (b *bench) start(options string) *sinktest.Run {
	return sinktest.Start(b.T, b.broker.connector(), options, b.feed)
}

func (b *bench) store(n int) { b.feed.Append(b.Messages(n, b.temp)...) }

func (b *bench) arrivals() []sinktest.Arrival { return sinktest.Decode(b.T, b.broker.received()) }

// checkAll checks that all that was stored has arrived, once and in order.
func (b *bench) checkAll() {
	b.Helper()
	sinktest.Check(b.T, b.arrivals(), sinktest.Numbers(b.feed.Messages()...), true)
}

func (b *bench) numbers() (numbers []int64) {
	for _, a := range b.arrivals() {
		numbers = append(numbers, a.Number)
	}
	return numbers
}

func everything(*northbound.Record) bool { return true }

func TestIdleForwarderSavesNothing(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.resumes = true
		for _, stored := range []int{0, 10, 0} {
			b.store(stored)
			run := b.start("")
			run.WaitDrained()
			synctest.Wait()
			before := b.feed.Advances()
			time.Sleep(time.Hour)
			run.Stop()
			if got := b.feed.Advances(); got != before || stored == 0 && got > 1 {
				b.Errorf("Advance was called %d times, and %d after an idle hour", before, got)
			}
		}
	})
}

func TestStopFinishesWhatIsInFlight(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.latency, b.broker.key = 100*time.Millisecond, "{asset}"
		b.feed.Append(b.Messages(40, b.temp, b.Series("press", "force", ""), b.Series("pump", "flow", ""))...)
		for range 5 {
			run := b.start("max_in_flight: 2")
			time.Sleep(450 * time.Millisecond)
			run.Stop()
		}
		b.start("").WaitDrained()
		b.checkAll()
	})
}

func TestPauseSaysWhyAndClearsByItself(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.judge = refusing(northbound.BadConfig, errors.New("no such queue"), everything)
		b.store(5)
		run := b.start("")
		since := run.WaitPaused().Since
		time.Sleep(time.Hour)
		if s := run.Status(); !s.Paused || s.Up || s.Error != "no such queue" || !s.Since.Equal(since) {
			b.Errorf("after an hour the status is %+v", s)
		}
		run.CheckBooks("plant", northbound.Books{Stored: 5, Waiting: 5})
		b.broker.change(func() { b.broker.judge = nil })
		if s := run.WaitDrained(); s.Paused || s.Error != "" || s.Resends == 0 {
			b.Errorf("once mended the status is %+v", s)
		}
		b.checkAll()
	})
}

func TestRetriesBackOffAndNeverGiveUp(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.judge = refusing(northbound.Retry, errors.New("full"), everything)
		b.store(5)
		run := b.start("")
		time.Sleep(time.Hour)
		b.broker.change(func() {
			if n := len(b.broker.windows); n < 720 || n > 1500 {
				b.Errorf("%d attempts in an hour, want one every 2.5 to 5 s", n)
			}
			if s := run.Status(); !s.Up || s.Error != "full" {
				b.Errorf("the status is %+v", s)
			}
			b.broker.judge = nil
		})
		run.WaitDrained()
		b.checkAll()
	})
}

func TestPanicIsAFailure(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.judge = func(*northbound.Record) (bool, northbound.Outcome) {
			b.broker.judge = nil
			panic("a library's bug")
		}
		b.store(5)
		b.start("").WaitDrained()
		b.checkAll()
	})
}

func TestDeadLetterAndResend(t *testing.T) {
	for _, options := range []string{"", "batch: 10"} {
		onBench(t, func(b *bench) {
			reason := errors.New("unwanted")
			b.broker.judge = refusing(northbound.BadMessage, reason, func(r *northbound.Record) bool {
				return strings.Contains(string(r.Body), "/temp/7-")
			})
			b.store(20)
			run := b.start(options)
			run.WaitDrained()
			letters := b.feed.Letters()
			if len(letters) != 1 || letters[0].Message.ID.Offset != 7 || !errors.Is(letters[0].Reason, reason) {
				b.Fatalf("the dead letters are %+v", letters)
			}
			letter := &letters[0].Message
			sinktest.Check(b.T, b.arrivals(), slices.Delete(sinktest.Numbers(b.feed.Messages()...), 7, 8), true)
			if err := run.Resend(context.Background(), letter); !errors.Is(err, reason) || len(b.feed.Letters()) != 1 {
				b.Errorf("a refused resend gave %v", err)
			}
			b.broker.change(func() { b.broker.judge, b.broker.records, b.broker.down = nil, nil, errLink })
			for range 2 { // The first finds the link down, and the second knows.
				if err := run.Resend(context.Background(), letter); !errors.Is(err, errLink) {
					b.Errorf("a resend without a link gave %v", err)
				}
			}
			run.CheckBooks("plant", northbound.Books{Stored: 20, Delivered: 19, DeadLettered: 1})

			b.broker.setDown(nil)
			if err := run.Resend(context.Background(), letter); err != nil {
				b.Fatal(err)
			}
			if got, want := b.arrivals(), []sinktest.Arrival{{Number: 7, ID: letter.ID.String(), Label: "temp"}}; !slices.Equal(got, want) {
				b.Errorf("the resend brought %+v", got)
			}
			run.Stop()
			if run.Resend(context.Background(), letter) == nil {
				b.Error("a stopped forwarder took a resend")
			}
			b.start(options).CheckBooks("plant", northbound.Books{Stored: 20, Delivered: 20})
		})
	}
}

func TestStoreTroubleHoldsUpOnlyItsStream(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.resumes, b.broker.maxRecord, b.broker.key = true, 2000, "{stream}"
		other := sinktest.NewFeed(sinktest.Site, "other")
		b.store(5)
		other.Append(b.Messages(5, b.temp)...)
		b.feed.Fail(errors.New("I/O error"))
		run := sinktest.Start(b.T, b.broker.connector(), "", b.feed, other)
		s := run.Wait("the other stream", func(s northbound.Status) bool { return s.Streams["other"].Delivered == 5 })
		if !s.Up || !strings.Contains(s.Error, "stream plant: reading the store: I/O error") {
			b.Errorf("the status is %+v", s)
		}
		b.feed.Fail(nil)
		run.WaitDrained()

		b.broker.change(func() { b.broker.down = errLink })
		b.feed.Append(b.Bulky(3000, b.temp))
		run.WaitDown()
		b.feed.Fail(errors.New("disk full"))
		b.broker.setDown(nil)
		run.Wait("the store's error", func(s northbound.Status) bool { return s.Up && strings.Contains(s.Error, "disk full") })
		run.CheckBooks("plant", northbound.Books{Stored: 6, Delivered: 5, Waiting: 1})
		b.feed.Fail(nil)
		run.WaitDrained()
		run.CheckBooks("plant", northbound.Books{Stored: 6, Delivered: 5, DeadLettered: 1})
	})
}

func TestBooksOfWhatTheStoreLost(t *testing.T) {
	onBench(t, func(b *bench) {
		for range 100 {
			b.store(1)
			time.Sleep(time.Second)
		}
		b.feed.Advance(10, nil) // a new sink that starts late
		b.broker.down = errLink
		run := b.start("")
		run.WaitDown()
		run.CheckBooks("plant", northbound.Books{Stored: 100, Skipped: 10, Waiting: 90})

		b.feed.Drop(30)
		b.feed.Damage(50)
		s := run.Wait("the drop", func(s northbound.Status) bool { return s.Streams["plant"].Dropped == 20 })
		if want := b.feed.Messages()[30].Received; s.Oldest.UnixNano() != want {
			b.Errorf("the oldest is from %v, want %v", s.Oldest, time.Unix(0, want))
		}
		b.broker.setDown(nil)
		run.WaitDrained()
		run.Stop()
		b.start("").CheckBooks("plant", northbound.Books{Stored: 100, Skipped: 10, Dropped: 20, Damaged: 1, Delivered: 69})
	})
}

func TestRewindPastALateStart(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.resumes = true
		b.store(10)
		b.feed.Advance(4, nil)
		run := b.start("")
		run.WaitDrained()
		run.Stop()
		run.CheckBooks("plant", northbound.Books{Stored: 10, Skipped: 4, Delivered: 6})

		northbound.Rewind(b.feed, 2)
		run = b.start("")
		run.WaitDrained()
		run.Stop()
		run.CheckBooks("plant", northbound.Books{Stored: 10, Skipped: 2, Delivered: 8})
		if got := b.numbers(); !slices.Equal(got, []int64{4, 5, 6, 7, 8, 9, 2, 3, 4, 5, 6, 7, 8, 9}) {
			b.Errorf("%v arrived", got)
		}
	})
}

func TestRestoredStoreIsNotMistakenForWhatTheBrokerHolds(t *testing.T) {
	onBench(t, func(b *bench) {
		b.broker.resumes = true
		b.store(10)
		run := b.start("")
		run.WaitDrained()
		run.Stop()
		b.feed.Restore(5)
		b.store(5)
		b.start("").WaitDrained()
		if got := b.numbers(); len(got) != 15 || !slices.IsSorted(got) {
			b.Errorf("%v arrived, want 0 to 14", got)
		}
	})
}
