package modbus

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/modbus/internal/wire"
	"github.com/taglift/taglift/tag"
)

func TestSilentUnitIsStaleOnceAndLeavesAGapOfItsOwn(t *testing.T) {
	for _, silence := range []response{{ignore: true}, {exception: wire.TargetSilent}} {
		simulate(t, func(t *testing.T, bus *standIn) {
			bus.when(covers(50), response{exception: wire.IllegalAddress})
			run := bus.start("", rows("1/hr:0", "2/hr:0", "2/hr:50", "3/hr:0")...)
			pass(5 * time.Second)
			bus.when(toUnit(2), silence)
			left := time.Now()
			pass(10 * time.Minute)
			wantWarning(t, run, "unit 2", "check the unit's number")
			bus.when(covers(50), response{exception: wire.IllegalAddress})
			back := time.Now()
			pass(15 * time.Second)

			wantReadings(t, run, "1/hr:0", "1000+")
			wantReadings(t, run, "2/hr:0", "2000+ Stale 2000+")
			wantReadings(t, run, "2/hr:50", "Bad:2 Stale Bad:2")
			if gaps := run.Gaps(); len(gaps) != 1 || gaps[0].Scope != "unit 2" || gaps[0].From.After(left) ||
				left.Sub(gaps[0].From) > time.Second || gaps[0].To.Before(back) {
				t.Errorf("gaps: %v", gaps)
			}
			if n := len(run.Readings("3/hr:0")); n < 610 || bus.connections() != 1 {
				t.Errorf("unit 3 was read %d times, over %d connections", n, bus.connections())
			}
			if warnings := run.Supervisor.Status().Warnings; len(warnings) != 1 {
				t.Errorf("warnings: %v", warnings)
			}
		})
	}
}

func TestSilentUnitsGapIsStoredWhenTheSourceStops(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("", rows("1/hr:0", "2/hr:0")...)
		pass(5 * time.Second)
		bus.when(toUnit(2), response{ignore: true})
		left := time.Now()
		pass(time.Minute)
		run.Stop()
		if gaps := run.Gaps(); len(gaps) != 1 || gaps[0].Scope != "unit 2" || gaps[0].From.After(left) || gaps[0].To.Sub(left) < time.Minute {
			t.Errorf("gaps: %v", gaps)
		}
	})
}

func TestManySilentUnitsTakeAQuarterOfTheBusAtMost(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		var tags []southbound.Tag
		for unit := 1; unit <= 10; unit++ {
			tags = append(tags, rows(fmt.Sprint(unit, "/hr:0"))...)
		}
		bus.when(func(r wire.Request) bool { return r.Unit != 5 }, response{ignore: true})
		run := bus.start("every: 100ms", tags...)
		pass(time.Minute)
		before := len(run.Readings("5/hr:0"))
		pass(100 * time.Second)
		if n := len(run.Readings("5/hr:0")) - before; n < 750 {
			t.Errorf("the live unit got %d of its 1000 polls", n)
		}
		bus.set(nil)
		pass(time.Minute)
		wantHealthy(t, run)
	})
}

func TestSourceIsNeverUpWhileNothingAnswers(t *testing.T) {
	for _, silence := range []response{{ignore: true}, {exception: wire.NoGatewayPath}} {
		simulate(t, func(t *testing.T, bus *standIn) {
			bus.when(always, silence)
			run := bus.start("", rows("1/hr:0", "2/hr:0")...)
			pass(time.Minute)
			wantText(t, run.Supervisor.Status().Error, "first value: none of the 2 units answers", "check the unit's number")
			if count(run, "connections") > 0 || len(run.Events()) > 0 {
				t.Errorf("status %+v, events %v", run.Supervisor.Status(), run.Events())
			}
		})
	}
}

func TestSlowUnitDoesNotHideADeadLink(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("", southbound.Tag{Address: "1/hr:0"}, southbound.Tag{Address: "2/hr:0", Every: time.Hour})
		pass(5 * time.Second)
		bus.when(always, response{ignore: true})
		pass(10 * time.Second)
		wantText(t, run.Supervisor.Status().Error, "none of the 2 units answers")
		wantReadings(t, run, "2/hr:0", "2000 Stale")
	})
}

func TestPollingResumesAfterALongOutage(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("", append(rows("hr:0", "co:1", "ir:65535"), southbound.Tag{Address: "hr:100", Datatype: "uint32"})...)
		pass(5 * time.Second)
		bus.when(always, response{ignore: true})
		pass(6 * time.Hour)
		bus.set(nil)
		pass(15 * time.Second)
		wantReadings(t, run, "hr:0", "1000+ Stale 1000+")
		wantHealthy(t, run)
		if gaps := run.Gaps(); len(gaps) != 1 || gaps[0].Scope != "" {
			t.Errorf("gaps: %v", gaps)
		}
	})
}

func TestIdleConnectionThatTheDeviceClosesIsNoOutage(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		run := bus.start("every: 5m", rows("hr:0")...)
		pass(time.Minute)
		bus.hangUp()
		pass(5 * time.Minute)
		wantReadings(t, run, "hr:0", "1000 1000")
		if len(run.Gaps()) > 0 || count(run, "reopenings") != 1 {
			t.Errorf("gaps %v, status %+v", run.Gaps(), run.Supervisor.Status())
		}
	})
}

func TestLateReplyIsNeverCreditedToAnotherRequest(t *testing.T) {
	for _, ms := range []int{1100, 2100, 3100, 5000, 12_000, 25_000} {
		for _, units := range [][]string{nil, {"2/hr:10"}} { // A lone unit's silence also brings a new connection.
			simulate(t, func(t *testing.T, bus *standIn) {
				run := bus.start("", rows(append(units, "hr:10", "hr:20", "hr:30")...)...)
				pass(halfAPoll)
				bus.when(once(covers(10)), response{delay: time.Duration(ms) * time.Millisecond})
				pass(time.Minute)
				for _, a := range []int{10, 20, 30} {
					wantReadings(t, run, fmt.Sprint("hr:", a), fmt.Sprintf("%d+ Stale* %[1]d+", 1000+a))
				}
				wantHealthy(t, run)
				if units != nil {
					wantReadings(t, run, "2/hr:10", "2010+")
					if count(run, "late_replies") == 0 || bus.connections() != 1 {
						t.Errorf("%d late replies, over %d connections", count(run, "late_replies"), bus.connections())
					}
				}
			})
		}
	}
}

func TestLateRefusalIsNotCreditedToAnotherRequest(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(once(always), response{exception: wire.IllegalAddress, delay: 1500 * time.Millisecond})
		run := bus.start("", rows("hr:10", "hr:20")...)
		pass(10 * time.Second)
		wantReadings(t, run, "", "(1010|1020)+")
	})
}

func TestDeviceThatIsAlwaysLateGivesNoValueAndTheRemedy(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(always, response{delay: 1200 * time.Millisecond})
		found, err := browse(t, bus.connector(), bus.config("", rows("hr:10")...), "")
		wantFault(t, err, southbound.StepFirstValue, "raise timeout")
		if len(found) > 0 {
			t.Errorf("found %v", found)
		}
	})
}

// After a lost frame, RTU has to get back in step through whatever a device
// does with requests that it dislikes.
func TestOneLostFrameCostsLittle(t *testing.T) {
	wanted := wire.Request{Unit: 1, Table: wire.HoldingRegisters, Start: 10, Count: 1}
	for name, c := range map[string]struct {
		own, other response
		within     time.Duration
		want       string
	}{
		"answers others":     {within: 2 * time.Second, want: "1010+"},
		"refuses others":     {other: response{exception: 2}, within: 2 * time.Second, want: "1010+"},
		"refuses everything": {own: response{exception: 2}, other: response{exception: 2}, within: 2 * time.Second, want: "Bad:2"},
		"ignores others":     {other: response{ignore: true}, within: 40 * time.Second, want: "1010+"},
	} {
		t.Run(name, func(t *testing.T) {
			simulateOn(t, schemeRTUOverTCP, func(t *testing.T, bus *standIn) {
				first := once(always)
				bus.set(func(r wire.Request) response {
					switch {
					case first(r):
						return response{ignore: true}
					case r == wanted:
						return c.own
					}
					return c.other
				})
				run := bus.start("", rows("hr:10")...)
				pass(c.within)
				wantReadings(t, run, "hr:10", c.want)
			})
		})
	}
}

func TestRefusalsGetBackInStepAfterAnOutage(t *testing.T) {
	simulate(t, func(t *testing.T, bus *standIn) {
		bus.when(always, response{ignore: true})
		run := bus.start("", rows("hr:10")...)
		pass(time.Minute)
		bus.when(always, response{exception: wire.DeviceFailure})
		pass(15 * time.Second)
		wantReadings(t, run, "hr:10", "Bad:4")
	})
}

func TestUnsolicitedFramesAreDiscarded(t *testing.T) {
	simulateOn(t, schemeRTUOverTCP, func(t *testing.T, bus *standIn) {
		run := bus.start("retries: 0", rows("hr:0")...)
		pass(halfAPoll)
		for _, stray := range [][]byte{broadcast(), broadcast()[:9], withCRC(1, 3, 2, 0, 99), {0xFF}} {
			bus.send(stray) // Between polls.
			wantPoll(t, bus, "hr:0")
		}
		for _, stray := range [][]byte{broadcast(), withCRC(2, 3, 2, 0, 99), {0}} {
			bus.when(always, response{alter: func(reply []byte) []byte { return slices.Concat(stray, reply, stray) }})
			wantPoll(t, bus, "hr:0")
		}
		wantReadings(t, run, "hr:0", "1000 1000 1000 1000 1000 1000 1000 1000")
	})
}

func TestEchoOfARequestIsNotItsAnswer(t *testing.T) {
	simulateOn(t, schemeRTUOverTCP, func(t *testing.T, bus *standIn) {
		echo := withCRC(1, 1, 3, 0, 0, 24) // It is also a well-formed reply with 24 coils.
		bus.when(always, response{alter: func(reply []byte) []byte { return slices.Concat(echo, reply) }})
		run := bus.start("", rows("co:768", "co:769", "co:791")...)
		pass(halfAPoll)
		wantReadings(t, run, "", "false true true")
	})
}

func TestCutReplyIsNotCompletedByTheNext(t *testing.T) {
	for missing := 1; missing < 7; missing++ {
		simulate(t, func(t *testing.T, bus *standIn) {
			bus.when(once(always), response{alter: func(reply []byte) []byte { return reply[:len(reply)-missing] }})
			run := bus.start("", rows("hr:0")...)
			pass(10 * time.Second)
			wantReadings(t, run, "hr:0", "1000+")
		})
	}
}

func TestEndlessNoiseIsAFault(t *testing.T) {
	simulateOn(t, schemeRTUOverTCP, func(t *testing.T, bus *standIn) {
		run := bus.start("", rows("hr:0")...)
		pass(halfAPoll)
		bus.when(always, response{ignore: true})
		for range 5000 {
			bus.send([]byte{0x55})
			pass(time.Millisecond)
		}
		wantText(t, run.Supervisor.Status().Error, "bytes that make no sense")
	})
}

func TestValuesAreRightWhateverTheBusDoes(t *testing.T) {
	for seed := range uint64(20) {
		simulate(t, func(t *testing.T, bus *standIn) {
			random := rand.New(rand.NewPCG(seed, 0))
			bus.set(func(wire.Request) response {
				switch random.IntN(25) {
				case 0, 1:
					return response{ignore: true}
				case 2, 3:
					return response{delay: time.Duration(random.Int64N(int64(time.Second)))}
				case 4:
					return response{exception: wire.Exception(1 + random.IntN(11))}
				case 5:
					// Modbus TCP has no checksum to show that a late reply completed a cut one.
					if bus.scheme != schemeTCP {
						return response{alter: func(reply []byte) []byte { return reply[:random.IntN(len(reply))] }}
					}
				}
				return response{}
			})
			want := map[string]tag.Value{}
			var tags []southbound.Tag
			for range 15 {
				unit, address := 1+random.IntN(3), random.IntN(150)
				tags = append(tags, rows(fmt.Sprintf("%d/hr:%d", unit, address))...)
				want[tags[len(tags)-1].Address] = tag.Int(int64(1000*unit + address))
			}
			run := bus.start("timeout: 200ms", tags...)
			pass(3 * time.Minute)
			bus.set(nil)
			pass(time.Minute)
			for _, r := range run.Readings("") {
				if r.Quality == tag.Good && r.Value != want[r.Address] {
					t.Fatalf("seed %d: %s has the value %v", seed, r.Address, r.Value)
				}
			}
			for address := range want {
				if readings := run.WaitReadings(address, 1); readings[len(readings)-1].Quality != tag.Good {
					t.Errorf("seed %d: %s did not recover", seed, address)
				}
			}
			wantHealthy(t, run)
		})
	}
}
