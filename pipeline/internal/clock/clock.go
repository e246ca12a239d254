// Package clock tells the time, and whether that can be believed.
package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// minStep is the least jump of the clock that counts as a step.
	minStep = 5 * time.Second
	// firstYear is a year that no right clock is before.
	firstYear = 2025
)

// Policy says what to make of a clock that has not been synchronised.
type Policy string

// The policies.
const (
	Auto    Policy = "auto"    // doubt it if it is known to be behind
	NTP     Policy = "ntp"     // doubt it
	Trusted Policy = "trusted" // believe it
)

// Machine is what a Clock asks.
type Machine struct {
	Now func() time.Time
	// Synchronised reports whether a time service is steering the clock.
	Synchronised func() bool
	// Boot differs from one boot to the next, or is "".
	Boot string
}

// Memory is what an earlier run knew.
type Memory struct {
	// Latest is a time that has already been, or zero.
	Latest time.Time
	// Synchronised is the boot in which the clock was found synchronised, or "".
	Synchronised string
}

// State is what is known of a clock.
type State struct {
	// Synchronised holds from when a time service has set the clock until something
	// else does. It outlasts an outage of that service, in which a clock only drifts.
	Synchronised bool
	// Behind says that the clock showed a time that had already been.
	Behind bool
	Steps  uint64
}

// Clock is safe for concurrent use.
type Clock struct {
	Machine
	doubted atomic.Bool

	mu      sync.Mutex
	state   State
	latest  time.Time
	shown   time.Time // at the last check, with no monotonic reading
	checked time.Time // the same moment, for its monotonic reading
}

// New returns a clock that has been checked once.
func New(m Machine, memory Memory, policy Policy) *Clock {
	c := &Clock{Machine: m, latest: memory.Latest, shown: m.Now().Round(0), checked: time.Now()}
	c.state.Synchronised = m.Boot != "" && m.Boot == memory.Synchronised && !c.isBehind(c.shown)
	c.state.Behind = c.isBehind(c.shown)
	c.Check(policy)
	return c
}

func (c *Clock) isBehind(now time.Time) bool {
	return now.Year() < firstYear || now.Add(minStep).Before(c.latest)
}

// Check asks the machine again. It returns the time, and how far the clock has
// been stepped since the last check.
func (c *Clock) Check(policy Policy) (now time.Time, step time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// In this order, so that the step that synchronises a clock is seen no later.
	steered := c.Synchronised()
	now, checked := c.Now().Round(0), time.Now()
	step = now.Sub(c.shown.Add(checked.Sub(c.checked)))
	if step.Abs() < minStep {
		step = 0
	} else {
		c.state = State{Behind: c.isBehind(now), Steps: c.state.Steps + 1}
	}
	if steered {
		c.state.Synchronised, c.state.Behind, c.latest = true, false, now
	}
	c.shown, c.checked = now, checked
	c.doubted.Store(!c.state.Synchronised && (policy == NTP || policy == Auto && c.state.Behind))
	return now, step
}

// Doubted reports whether the times that the clock gives may be wrong.
func (c *Clock) Doubted() bool { return c.doubted.Load() }

// State returns what the last check found.
func (c *Clock) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}
