package query

import (
	"mime"
	"strconv"
	"strings"
)

// negotiate returns the offer that an Accept header likes best, the earlier of two
// that it likes as much, or "" for none. As in RFC 9110, the most specific range
// that matches an offer decides.
func negotiate(accept string, offers []string) (best string) {
	if strings.TrimSpace(accept) == "" {
		return offers[0]
	}
	weights := map[string]float64{}
	for item := range strings.SplitSeq(accept, ",") {
		mediaType, options, _ := mime.ParseMediaType(item)
		weight, err := strconv.ParseFloat(options["q"], 64)
		if err != nil {
			weight = 1
		}
		weights[mediaType] = max(weights[mediaType], weight)
	}
	bestWeight := 0.0
	for _, offer := range offers {
		family, _, _ := strings.Cut(offer, "/")
		for _, name := range []string{offer, family + "/*", "*/*"} {
			if weight, named := weights[name]; named {
				if weight > bestWeight {
					best, bestWeight = offer, weight
				}
				break
			}
		}
	}
	return best
}
