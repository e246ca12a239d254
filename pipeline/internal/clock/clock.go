// Package clock tells the time, and whether that can be believed.
package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MinStep is the least jump of the clock that counts as a step.
	MinStep = time.Second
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
	// Read returns what the clock shows, and a time that only ever runs evenly.
	Read func() (shown time.Time, elapsed time.Duration)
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

// Step is a jump of the clock.
type Step struct{ From, To time.Time }

// By is negative for a step back.
func (s Step) By() time.Duration { return s.To.Sub(s.From) }

// Clock is safe for concurrent use.
type Clock struct {
	Machine
	stepped func(Step)
	doubted atomic.Bool

	mu     sync.Mutex
	state  State
	latest time.Time
	zero   time.Time // what the clock would have shown when nothing had elapsed
}

// New returns a clock that has been checked once. stepped is told of each step,
// before any Watch returns a time after it, and must not call the clock.
func New(m Machine, memory Memory, policy Policy, stepped func(Step)) *Clock {
	shown, elapsed := m.Read()
	c := &Clock{Machine: m, stepped: stepped, latest: memory.Latest, zero: shown.Add(-elapsed)}
	c.state.Behind = c.isBehind(shown)
	c.state.Synchronised = m.Boot != "" && m.Boot == memory.Synchronised && !c.state.Behind
	c.Check(policy)
	return c
}

// readHost is a Machine.Read of the real clocks.
func readHost() func() (time.Time, time.Duration) {
	started := time.Now()
	return func() (time.Time, time.Duration) {
		now := time.Now()
		return now.Round(0), now.Sub(started)
	}
}

func (c *Clock) isBehind(now time.Time) bool {
	return now.Year() < firstYear || now.Add(MinStep).Before(c.latest)
}

// Now returns what the clock shows, and never waits.
func (c *Clock) Now() time.Time {
	shown, _ := c.Read()
	return shown
}

// Watch returns what the clock shows, and notices whether it has been stepped.
func (c *Clock) Watch() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	shown, elapsed := c.Read()
	step := Step{c.zero.Add(elapsed), shown}
	if c.zero = shown.Add(-elapsed); step.By().Abs() >= MinStep {
		c.state = State{Behind: c.isBehind(shown), Steps: c.state.Steps + 1}
		c.stepped(step)
	}
	return shown
}

// Check asks the machine whether the clock is synchronised.
func (c *Clock) Check(policy Policy) {
	// In this order, so that the step that synchronises a clock is seen no later.
	steered, now := c.Synchronised(), c.Watch()
	c.mu.Lock()
	defer c.mu.Unlock()
	if steered {
		c.state.Synchronised, c.state.Behind, c.latest = true, false, now
	}
	c.doubted.Store(!c.state.Synchronised && (policy == NTP || policy == Auto && c.state.Behind))
}

// Doubted reports whether the times that the clock gives may be wrong.
func (c *Clock) Doubted() bool { return c.doubted.Load() }

// State returns what the last check found.
func (c *Clock) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}
