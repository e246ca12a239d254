//go:build linux

package bench

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

var soak = flag.Duration("soak", 0, "how long BenchmarkSoak lasts")

// BenchmarkSoak runs 5,000 readings a second, a window and a small store through
// rounds of an uplink outage, a cut to the broker, and a reload that changes every
// tag. It fails if a value is lost or repeated, or if the last third of the rounds
// holds more than the second.
func BenchmarkSoak(b *testing.B) {
	if *soak == 0 {
		b.Skip("`make soak` runs this")
	}
	const tags, rate = 5000, 5000
	source, c := startPlant(b, recordsOf("", 100, tags)), startCloud(b)
	plantLink, uplink := testenv.StartProxy(b, source.Addr), testenv.StartProxy(b, c.addr)
	config := "tags: tags.csv\nstore: {max_size: 32MiB}\n" + source.source() +
		"streams: {minute: {window: {type: tumbling, size: 1m}, aggregate: [avg]}}\nsinks:\n" + c.sink("cloud", "")
	p := newProgram(b).table(tags, "°C").run(strings.NewReplacer(source.Addr, plantLink.Addr, c.addr, uplink.Addr).Replace(config))

	names := []string{"resident MB", "goroutines", "file handles"}
	var samples [3][]float64
	for began := time.Now(); time.Since(began) < *soak; {
		uplink.Down()
		source.send(10*rate, rate)
		uplink.Restore()
		source.send(5*rate, rate)
		plantLink.Cut()
		source.send(5*rate, rate)
		p.table(tags, []string{"K", "°C"}[len(samples[0])%2]).command("reload")
		source.send(10*rate, rate)
		c.awaitAll(source.sent)
		for i, figure := range []float64{p.megabytes("VmRSS"), p.metric("go_goroutines"), p.metric("process_open_fds")} {
			samples[i] = append(samples[i], figure)
		}
		fmt.Printf("%v: %d values, %.0f MB\n", time.Since(began).Round(time.Second), source.sent, p.megabytes("VmRSS"))
	}
	for i, all := range samples {
		third := len(all) / 3
		first, second, last := median(all[:third]), median(all[third:2*third]), median(all[2*third:])
		flat := last <= second*1.05+1
		report("soak, "+names[i], last, fmt.Sprintf("in the last third, after %.4g and %.4g", first, second), "flat: "+verdict(flat))
		if !flat {
			b.Errorf("the %s grow: %v", names[i], all)
		}
	}
	report(fmt.Sprintf("soak, %d rounds", len(samples[0])), float64(source.sent)/1e6, "million values", "")
	if n := c.read(&c.repeats); n > 0 {
		b.Errorf("%d values came twice", n)
	}
}
