package mqtt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/broker/mqtt"
	"github.com/taglift/taglift/southbound"
)

// checkFilters returns the filters to subscribe to. No two of them overlap, as
// a broker may send a copy for each, and nothing marks the second as one.
func checkFilters(topics []string, options southbound.Options) (filters []string, valid bool) {
	if valid = len(topics) > 0; !valid {
		options.Errorf("topics", `is required, such as ["plant/#"]`)
	}
	for i, filter := range topics {
		key := fmt.Sprintf("topics.%d", i)
		if err := mqtt.CheckFilter(filter); err != nil {
			options.Errorf(key, "%q: %v", filter, err)
			valid = false
			continue
		}
		if slices.Contains(topics[:i], filter) || slices.ContainsFunc(topics, func(other string) bool { return covers(other, filter) }) {
			continue
		}
		if j := slices.IndexFunc(filters, func(other string) bool { return overlap(other, filter) }); j >= 0 {
			options.Errorf(key, "%q overlaps %q, so the broker may send a message twice; use one filter that covers both", filter, filters[j])
		}
		filters = append(filters, filter)
	}
	return filters, valid
}

// covers reports whether a wider filter in the same group makes one needless.
func covers(wide, narrow string) bool {
	group := func(filter string) string { return strings.TrimSuffix(filter, mqtt.Unshared(filter)) }
	if wide == narrow || group(wide) != group(narrow) || !mqtt.Match(wide, mqtt.Unshared(narrow)) {
		return false
	}
	// Match took narrow's wildcards for names, and a + is no match for a #.
	return !strings.HasSuffix(narrow, "#") || (strings.HasSuffix(wide, "#") && strings.Count(wide, "/") <= strings.Count(narrow, "/"))
}

// overlap makes the topic that both filters would have to cover, and tries it.
func overlap(a, b string) bool {
	x, y := strings.Split(mqtt.Unshared(a), "/"), strings.Split(mqtt.Unshared(b), "/")
	if len(x) < len(y) || (len(x) == len(y) && x[len(x)-1] == "#") {
		x, y = y, x
	}
	if x[len(x)-1] == "#" && len(x) > 1 {
		x = x[:len(x)-1]
	}
	for i := range min(len(x), len(y)) {
		if x[i] == "+" {
			x[i] = y[i]
		}
	}
	topic := strings.Join(x, "/")
	return mqtt.Match(a, topic) && mqtt.Match(b, topic)
}

func anyMatch(filters []string, topic string) bool {
	return slices.ContainsFunc(filters, func(filter string) bool { return mqtt.Match(filter, topic) })
}
