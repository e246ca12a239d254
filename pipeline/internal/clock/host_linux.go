package clock

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// noEstimate is the error, in microseconds, that the kernel gives for a clock that
// nothing steers. It is a surer sign than STA_UNSYNC, which some time services
// leave set so that the kernel does not write the hardware clock.
const noEstimate = 16_000_000

// Host returns the machine that the gateway runs on.
func Host() Machine {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, a restart forgets a synchronisation.
	return Machine{Read: readHost(), Boot: strings.TrimSpace(string(boot)), Synchronised: func() bool {
		var t unix.Timex // With no mode set, the call only reads.
		_, err := unix.Adjtimex(&t)
		return err == nil && t.Maxerror < noEstimate
	}}
}
