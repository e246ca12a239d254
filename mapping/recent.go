package mapping

// recentReadings is how many readings of a source are known again as copies:
// more than a broker's whole window of large payloads.
const recentReadings = 1 << 19

// recent holds the fingerprints of the latest readings. Adding is on the hot
// path and only fills a ring; looking up is rare and comes in bursts, so the
// index is built when it is needed and dropped when it has gone unused.
type recent struct {
	ring    []uint64
	added   uint64
	index   map[uint64]struct{}
	indexed uint64 // of added
}

func (r *recent) add(fingerprint uint64) {
	if len(r.ring) < recentReadings {
		r.ring = append(r.ring, fingerprint)
	} else {
		r.ring[r.added%recentReadings] = fingerprint
	}
	if r.added++; r.index != nil && r.added-r.indexed > recentReadings/4 {
		r.index = nil
	}
}

func (r *recent) has(fingerprint uint64) bool {
	if r.index == nil || len(r.index) > 2*recentReadings {
		r.index, r.indexed = make(map[uint64]struct{}, len(r.ring)), r.added-uint64(len(r.ring))
	}
	for ; r.indexed < r.added; r.indexed++ {
		r.index[r.ring[r.indexed%recentReadings]] = struct{}{}
	}
	_, ok := r.index[fingerprint]
	return ok
}
