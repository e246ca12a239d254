//go:build !linux

package clock

// Host returns the machine that the gateway runs on, which cannot be asked.
func Host() Machine {
	return Machine{Read: readHost(), Synchronised: func() bool { return false }}
}
