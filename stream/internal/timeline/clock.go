package timeline

import "time"

// slack is how far times of receipt may be out of order, before the gateway's
// clock is taken to have been set back.
const slack = int64(10 * time.Second)

// Step says that the gateway's clock was set forward By so much, when it showed
// no more than Before.
type Step struct {
	Before int64 `json:"before"`
	By     int64 `json:"by"`
	// Down says that instead the gateway did not run, from Before on. That is no
	// silence either: a broker may still hold what was sent meanwhile.
	Down bool `json:"down,omitempty"`
}

// Clock turns what the gateway's clock showed into a time that runs steadily
// however that clock is set. All timers run on it.
//
// A step back shows in the times themselves. A step forward looks like silence,
// so it must be among the known steps.
type Clock struct {
	Started bool
	// Now is the steady time, and Offset how far that is ahead of the gateway's.
	Now, Offset int64
	// Steps counts the steps forward.
	Steps int
	// Behind says that the clock was set back, from the time Left and the offset
	// LeftOffset. If it leaps there again, it was never really away.
	Behind           bool
	Left, LeftOffset int64
}

// Shown returns what the gateway's clock shows at a steady time.
func (c *Clock) Shown(steady int64) int64 { return Minus(steady, c.Offset) }

// IsSetBack reports whether the gateway's clock must have been set back, if it
// shows a time.
func (c *Clock) IsSetBack(shown int64) bool {
	return c.Started && shown < Minus(c.Shown(c.Now), slack)
}

// Read takes the next time that the gateway's clock showed.
func (c *Clock) Read(shown int64, known []Step) {
	last := c.Shown(c.Now)
	switch {
	case !c.Started:
		c.Started, c.Now = true, shown
	case c.IsSetBack(shown):
		if !c.Behind || last > c.Left {
			c.Behind, c.Left, c.LeftOffset = true, last, c.Offset
		}
		c.Offset = Minus(c.Now, shown)
	case c.skipSteps(last, shown, known):
		c.Behind = false
	case c.Behind && shown >= c.Left-slack && Minus(shown, last) > slack:
		c.Behind, c.Offset = false, max(c.LeftOffset, Minus(c.Now, shown))
	case shown >= c.Left:
		c.Behind = false
	}
	c.skipDowntime(shown, known)
	c.Now = max(c.Now, Plus(shown, c.Offset))
}

// skipDowntime takes out what the gateway missed of the time that is about to pass.
func (c *Clock) skipDowntime(shown int64, known []Step) {
	from := c.Shown(c.Now)
	for _, s := range known {
		if missed := Minus(min(shown, Plus(s.Before, s.By)), max(from, s.Before)); s.Down && missed > 0 {
			c.Offset = Minus(c.Offset, missed)
		}
	}
}

// skipSteps takes the known steps out of the time from last to shown. A box that
// always boots at the same time has several that begin there, so the closest fit
// is taken.
func (c *Clock) skipSteps(last, shown int64, known []Step) (found bool) {
	for {
		leap, by := Minus(shown, last), int64(0)
		for _, s := range known {
			if !s.Down && last <= s.Before && s.Before < shown && distance(leap, s.By) < distance(leap, by) {
				by = s.By
			}
		}
		if by <= 0 {
			return found
		}
		c.Offset, last, found = Minus(c.Offset, by), Plus(last, by), true
		c.Steps++
	}
}
