package pipeline

import (
	"encoding/binary"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline/internal/clock"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// statusClockDoubted is the status of a reading whose time is from a clock that is
// not synchronised. As an OPC UA code it is Uncertain, with a number that is not
// assigned. It is part of the gateway's output, so it never changes.
const statusClockDoubted = 0x4FFF0000

// minSkip is the least step forward that is a gap.
const minSkip = 5 * time.Second

// synchronisedKey remembers the boot in which the clock was synchronised.
const synchronisedKey = "synchronised"

// ClockStatus is what is known of the gateway's clock.
type ClockStatus struct {
	Time time.Time `json:"time,omitzero"`
	// Synchronised says that a time service has set it since the machine started.
	Synchronised bool `json:"synchronised"`
	// Doubted says that the readings which it stamps are marked Uncertain.
	Doubted bool `json:"doubted"`
	// Steps counts its jumps.
	Steps uint64 `json:"steps"`
}

func (c ClockStatus) problem() Problem {
	return Problem{
		"clock", "", "the clock is not synchronised, and says " + c.Time.UTC().Format("2006-01-02 15:04 UTC") + ", so the readings that it stamps are marked Uncertain",
		"give the machine a time server, or set `clock: trusted` if it can have none",
	}
}

func (g *Gateway) useClock(plan *Plan, machine clock.Machine) {
	memory := clock.Memory{Synchronised: string(g.store.Recall(synchronisedKey)[""])}
	for name, alive := range g.store.Recall(aliveKeys) {
		if ns, _ := binary.Varint(alive); plan.sources[name] != nil && time.Unix(0, ns).After(memory.Latest) {
			memory.Latest = time.Unix(0, ns)
		}
	}
	g.steps, g.skipped = newClockWatch(g.store), make(chan southbound.Gap, maxSteps)
	g.clock = clock.New(machine, memory, clock.Policy(plan.Config.Clock), g.stepped)
	g.steps.clock = g.clock
}

// stepped hands the watcher a gap for a step forward, as no reading can have a time
// that was skipped. Its length is also the error of the times before it.
func (g *Gateway) stepped(step clock.Step) {
	if g.log.Warn("the clock was stepped", "by", step.By().Round(time.Millisecond)); step.By() > 0 {
		g.steps.note(step)
	}
	if step.By() >= minSkip {
		select {
		case g.skipped <- southbound.Gap{From: step.From, To: step.To, Reason: "the clock was set forward"}:
		default: // The watcher has long been blocked, which is a gap in itself.
		}
	}
}

func (g *Gateway) clockStatus() ClockStatus {
	state := g.clock.State()
	return ClockStatus{g.clock.Now(), state.Synchronised, g.clock.Doubted(), state.Steps}
}

// checkClock is the watcher's.
func (g *Gateway) checkClock() {
	g.clock.Check(clock.Policy(g.now.Load().plan.Config.Clock))
	status := g.clockStatus()
	if was := g.clockWas; status.Doubted && !was.Doubted {
		g.log.Warn(status.problem().String())
	} else if status.Synchronised && was.Doubted {
		g.log.Info("the clock is synchronised")
	}
	if status.Synchronised && !g.clockWas.Synchronised {
		g.store.Remember(synchronisedKey, []byte(g.clock.Boot))
	} else if g.clockWas.Synchronised && !status.Synchronised {
		g.store.Remember(synchronisedKey, nil)
	}
	g.clockWas = status
}

// doubtTimes marks the readings that have the gateway's time. A status of the
// protocol's own is kept.
func doubtTimes(readings []message.Reading) {
	for i := range readings {
		if r := &readings[i]; r.Flags&message.OnReceipt != 0 {
			if r.Quality == tag.Good {
				r.Quality = tag.Uncertain
			}
			if r.Status == 0 {
				r.Status = statusClockDoubted
			}
		}
	}
}
