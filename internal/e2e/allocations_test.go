package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

// TestAllocations counts all that the gateway's process allocates from socket to
// socket, once it knows its tags. A message may allocate, and a reading may not.
func TestAllocations(t *testing.T) {
	t.Parallel()
	const messages, mostPerMessage = 500, 100
	broker, addr := startMosquitto(t), testenv.FreeAddr(t)
	cloud := startJetStream(t, addr)
	g := newGateway(t, mqttSource(broker)+"sinks:\n"+natsSink("cloud", addr, ""))
	g.start()
	sent := 0
	pass := func(readings int) {
		var payloads []string
		for range messages {
			var text strings.Builder
			for i := range readings {
				fmt.Fprintf(&text, `"v%d": %d.25, `, i, sent+i)
			}
			payloads, sent = append(payloads, fmt.Sprintf(`{%s"ts": %d}`, &text, 1767225600+sent)), sent+1
		}
		publish(t, broker, "plant/oven", payloads)
		// Asking for metrics allocates, so it waits at the broker's end.
		testenv.Eventually(t, "the messages and their context", func() bool {
			stream, err := cloud.js.Stream(t.Context(), "RDF")
			return err == nil && int(stream.CachedInfo().State.Msgs) > sent
		})
	}
	allocations := func() float64 {
		_, text := g.get("/metrics")
		n, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^go_memstats_mallocs_total (\S+)`).FindStringSubmatch(text)[1], 64)
		check(t, err)
		return n
	}
	pass(200)
	for _, readings := range []int{1, 200} {
		before := allocations()
		pass(readings)
		each := (allocations() - before) / messages
		if t.Logf("%.1f allocations for a message of %d readings", each, readings); each > mostPerMessage {
			t.Errorf("that is more than %d", mostPerMessage)
		}
	}
}
