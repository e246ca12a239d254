package segment

import (
	"slices"

	"github.com/taglift/taglift/message"
)

// Room lends the memory for decoded readings, which is most of what reading a log
// would allocate. Until the first Reclaim it only allocates.
type Room struct {
	tracking    bool
	lent, spare [][]message.Reading
}

func (r *Room) take(n int) (readings []message.Reading) {
	if r == nil || !r.tracking {
		return make([]message.Reading, n)
	}
	if i := slices.IndexFunc(r.spare, func(s []message.Reading) bool { return cap(s) >= n }); i >= 0 {
		readings, r.spare = r.spare[i][:n], slices.Delete(r.spare, i, i+1)
		clear(readings)
	} else {
		readings = make([]message.Reading, n, n+n/8)
	}
	r.lent = append(r.lent, readings)
	return readings
}

// Reclaim takes back all that was lent but the latest, and keeps the two largest.
func (r *Room) Reclaim() {
	if r.tracking = true; len(r.lent) < 2 {
		return
	}
	latest := len(r.lent) - 1
	r.spare = append(r.spare, r.lent[:latest]...)
	slices.SortFunc(r.spare, func(a, b []message.Reading) int { return cap(b) - cap(a) })
	r.spare, r.lent = slices.Delete(r.spare, min(2, len(r.spare)), len(r.spare)), slices.Delete(r.lent, 0, latest)
}
