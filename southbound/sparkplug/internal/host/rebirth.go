package host

import (
	"time"

	"github.com/taglift/taglift/southbound/sparkplug/internal/payload"
)

// longestPause ends the doubling of the time between requests to a node.
const longestPause = 5 * time.Minute

// rebirth paces the requests to one node. Every host on the broker has to take
// the births that follow, so a node whose trouble they do not cure is asked
// less and less often.
type rebirth struct {
	wanted bool
	asked  time.Time
	pause  time.Duration // from asked to the next request
}

// askRebirth sends the request that is wanted, if it is allowed by now.
func (h *Host) askRebirth(n *node) {
	if !n.wanted || !h.config.Rebirth {
		return
	}
	switch since := h.now.Sub(n.asked); {
	case since < n.pause:
		return
	case since/2 < n.pause:
		n.pause = max(min(2*n.pause, longestPause), h.config.RebirthEvery)
	default:
		n.pause = h.config.RebirthEvery
	}
	n.wanted, n.asked = false, h.now
	h.out.Count("rebirth_requests", 1)
	h.out.Publish(rebirthTopic(n.id), payload.Rebirth(h.now))
}
