//go:build !linux

package clock

import "time"

// Host returns the machine that the gateway runs on, which cannot be asked.
func Host() Machine {
	return Machine{Now: time.Now, Synchronised: func() bool { return false }}
}
