package modbus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
)

func registerRows(from, to int) (tags []southbound.Tag) {
	for a := from; a <= to; a++ {
		tags = append(tags, southbound.Tag{Address: fmt.Sprint("hr:", a)})
	}
	return tags
}

// wantPoll checks the requests of the next poll, at the default rate. The
// clock must stand between two polls.
func wantPoll(t *testing.T, bus *standIn, want string) {
	t.Helper()
	bus.asked()
	pass(time.Second)
	if got := strings.Join(bus.asked(), " "); got != want {
		t.Errorf("a poll asked for %s, want %s", got, want)
	}
}

const halfAPoll = 500 * time.Millisecond

func TestNeighboursShareARequestAndAUnitsPollIsOneEvent(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("", rows("hr:9", "hr:0", "hr:0.3", "hr:19", "ir:1", "co:3", "co:100", "7/hr:1")...)
		pass(halfAPoll)
		if events := run.Events(); len(events) != 2 || len(events[0].Readings) != 7 || !events[0].Readings[0].Time.IsZero() {
			t.Errorf("events: %v", events)
		}
		wantPoll(t, bus, "co:3-100 hr:0-9 hr:19 ir:1 hr:1")
		wantReadings(t, run, "7/hr:1", "7001 7001")
		wantReadings(t, run, "hr:0.3", "true true")
	})
}

func TestSourceSetsLimitsUnitAndByteOrder(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("unit: 2, byte_order: cdab, max_registers: 3, max_bits: 2, max_gap: 0",
			append(rows("hr:5", "co:0", "co:1", "co:2"),
				southbound.Tag{Address: "hr:0", Datatype: "uint32"},
				southbound.Tag{Address: "hr:2", Datatype: "uint32", ByteOrder: "ABCD"})...)
		pass(halfAPoll)
		wantPoll(t, bus, "co:0-1 co:2 hr:0-1 hr:2-3 hr:5")
		wantReadings(t, run, "hr:0", fmt.Sprint(2001<<16+2000, "+"))
		wantReadings(t, run, "hr:2", fmt.Sprint(2002<<16+2003, "+"))
	})
}

func TestDelaySeparatesRequests(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.start("delay: 200ms, every: 1ms", rows("hr:0")...)
		pass(10 * time.Second)
		if n := len(bus.asked()); n < 45 || n > 50 {
			t.Errorf("%d requests in 10 s", n)
		}
	})
}

func TestRefusedRangeIsNarrowedRetriedAndMergedAgain(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(covers(37), response{exception: wire.IllegalAddress})
		run := bus.start("", append(registerRows(0, 99), rows("hr:37.1")...)...)
		pass(halfAPoll)
		if events := run.Events(); len(events) != 1 || len(events[0].Readings) != 101 {
			t.Fatalf("the first poll gave %v", events)
		}
		wantWarning(t, run, "hr:37", "cannot read hr:37: exception 2")
		pass(time.Minute)
		bus.asked()
		pass(time.Minute)
		asked := bus.asked()
		if tries := len(asked) - 120; tries < 5 || tries > 6 || !slices.Contains(asked, "hr:0-36") || !slices.Contains(asked, "hr:38-99") {
			t.Errorf("a minute's requests: %v", asked)
		}

		bus.set(nil)
		pass(15 * time.Second)
		wantPoll(t, bus, "hr:0-99")
		wantReadings(t, run, "hr:37", "Bad:2 1037+")
		wantReadings(t, run, "hr:37.1", "Bad:2 false+")
		wantReadings(t, run, "hr:36", "1036+")
		wantHealthy(t, run)
	})
}

func TestRefusedHoleOrLengthIsWorkedRound(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(func(r wire.Request) bool { return covers(2)(r) || r.Count > 4 }, response{exception: wire.IllegalValue})
		run := bus.start("", append(rows("hr:0"), registerRows(3, 9)...)...)
		pass(halfAPoll)
		wantPoll(t, bus, "hr:0 hr:3 hr:4-5 hr:6-9")
		wantHealthy(t, run)
		bus.set(nil)
		pass(11 * time.Minute)
		wantPoll(t, bus, "hr:0-9")
		wantReadings(t, run, "hr:3", "1003+")
	})
}

func TestRefusedManualNumberGetsAHint(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(always, response{exception: wire.IllegalAddress})
		run := bus.start("", rows("hr:40001")...)
		pass(time.Second)
		wantWarning(t, run, "hr:40001", "a manual's 40001 is usually hr:0")
	})
}

func TestBusyDeviceIsAskedAgainAndNotNarrowed(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(once(always), response{exception: wire.DeviceBusy})
		run := bus.start("", registerRows(0, 9)...)
		pass(halfAPoll)
		bus.when(always, response{exception: wire.DeviceBusy})
		wantPoll(t, bus, "hr:0-9 hr:0-9")
		wantPoll(t, bus, "hr:0-9 hr:0-9")
		bus.set(nil)
		wantPoll(t, bus, "hr:0-9")
		wantReadings(t, run, "hr:4", "1004 Bad:6 1004")
		wantHealthy(t, run)
	})
}

func TestIgnoredAddressIsFoundLikeARefusedOne(t *testing.T) {
	for _, guilty := range []int{0, 1, 5} {
		simulate(t, func(t *testing.T, bus *standIn) {
			bus.when(covers(guilty), response{ignore: true})
			run := bus.start("timeout: 200ms", registerRows(0, 7)...)
			pass(2 * time.Minute)
			wantReadings(t, run, fmt.Sprint("hr:", guilty), "Bad:0")
			wantWarning(t, run, fmt.Sprint("hr:", guilty), "answers other requests")
			wantReadings(t, run, "hr:4", "Bad:0 1004+")
			if n := len(run.Readings("hr:4")); n < 90 {
				t.Errorf("a neighbour was read %d times", n)
			}
			bus.set(nil)
			pass(15 * time.Second)
			wantHealthy(t, run)
		})
	}
}

func TestEachTagIsPolledAtItsRate(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("", southbound.Tag{Address: "hr:0", Every: 100 * time.Millisecond},
			southbound.Tag{Address: "hr:1"}, southbound.Tag{Address: "hr:2", Every: 20 * time.Second})
		pass(time.Minute - time.Millisecond)
		for address, want := range map[string]int{"hr:0": 600, "hr:1": 60, "hr:2": 3} {
			if n := len(run.Readings(address)); n != want {
				t.Errorf("%s was read %d times, want %d", address, n, want)
			}
		}
		if n := len(run.Events()); n != 600 {
			t.Errorf("%d events, want one for each poll", n)
		}
		wantHealthy(t, run)
	})
}

func TestRateThatTheBusCannotMeetIsAWarning(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(always, response{delay: 60 * time.Millisecond})
		run := bus.start("every: 100ms", append(rows("1/hr:0", "2/hr:0"), southbound.Tag{Address: "3/hr:0", Every: 5 * time.Second})...)
		pass(19 * time.Second)
		wantWarning(t, run, "unit 1 every 100ms", "cannot keep up with a poll every 100ms")
		wantReadings(t, run, "3/hr:0", "3000 3000 3000 3000")
		if a, b := len(run.Readings("1/hr:0")), len(run.Readings("2/hr:0")); a < 140 || b < 140 || count(run, "missed_polls") < 80 {
			t.Errorf("the units were read %d and %d times, with %d polls missed", a, b, count(run, "missed_polls"))
		}
		bus.set(nil)
		pass(15 * time.Second)
		wantHealthy(t, run)
	})
}

func TestSourceWithoutTagsProvesItsLinkAndWarns(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("")
		pass(5 * time.Second)
		wantWarning(t, run, "tags", "no rows")
		if !run.Supervisor.Status().Up || len(run.Events()) > 0 {
			t.Errorf("status %+v, events %v", run.Supervisor.Status(), run.Events())
		}
		bus.when(always, response{ignore: true})
		run.WaitUp(false)
	})
}
