package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between collections. A gateway's is nearly all its tags,
// which stay, so past fullSlack it may grow only by that, or by leastPercent.
const fullSlack, leastPercent = 16 << 20, 20

// SpareMemory sets the collector's pace after each collection, unless GOGC does.
func SpareMemory() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(struct{})
	pace = func(struct{}) {
		metrics.Read(live)
		debug.SetGCPercent(int(min(max(100*fullSlack/(live[0].Value.Uint64()+1), leastPercent), 100)))
		runtime.AddCleanup(new(*byte), pace, struct{}{})
	}
	pace(struct{}{})
}
