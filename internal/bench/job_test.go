//go:build linux

package bench

import (
	"fmt"
	"testing"
)

func gatewayOnMQTT(b *testing.B, source *plant, c *cloud) *program {
	return newProgram(b).run(source.source() + "sinks:\n" + c.sink("cloud", ""))
}

// contender is a program at a job.
type contender struct {
	name string
	cost func(b *testing.B) float64
	// target is the most that the gateway may cost as a share of this one, or 0.
	target float64
}

// contest has them take turns, and reports the medians. The gateway comes first.
func contest(b *testing.B, job string, contenders ...contender) {
	figures := make([][]float64, len(contenders))
	for range *runs {
		for i, c := range contenders {
			if figure, ok := once(b, c.name, c.cost); ok {
				figures[i] = append(figures[i], figure)
			}
		}
	}
	for i, c := range contenders {
		if len(figures[i]) == 0 {
			continue
		}
		figure, ratio := median(figures[i]), ""
		if i > 0 && len(figures[0]) > 0 {
			share := median(figures[0]) / figure
			if ratio = fmt.Sprintf("the gateway costs %.3g times as much", share); c.target > 0 {
				ratio += fmt.Sprintf(", at most %.3g: %s", c.target, verdict(share <= c.target))
			}
		}
		report(job+": "+c.name, figure, "CPU s a million", ratio)
	}
}

// job passes so many values after a tenth more, with which a program learns the tags and warms up.
func job(start func(*testing.B, *plant, *cloud) *program, s shape, values, rate int) func(*testing.B) float64 {
	return func(b *testing.B) float64 {
		source, c := startPlant(b, s), startCloud(b)
		p := start(b, source, c)
		source.send(max(values/10, 2000), 0)
		c.awaitAll(source.sent)
		cost := p.perMillion(values, func() {
			source.send(values, rate)
			c.awaitAll(source.sent)
		})
		b.ReportMetric(p.megabytes("VmHWM"), "peak-MB")
		return cost
	}
}

// BenchmarkFlatOut gives each program as many values as take it a few seconds.
func BenchmarkFlatOut(b *testing.B) {
	for _, c := range []struct {
		shape
		values, onDisk   int
		ofDisk, ofMemory float64
	}{
		{array, 3_000_000, 20_000, 1.0 / 100, 1.0 / 6},
		{single, 60_000, 20_000, 1.0 / 5, 1},
		{wide, 3_000_000, 500_000, 1.0 / 4, 2.0 / 3},
	} {
		b.Run(c.name, func(b *testing.B) {
			contest(b, "flat out, "+c.name,
				contender{"gateway", job(gatewayOnMQTT, c.shape, c.values, 0), 0},
				contender{"telegraf-disk", job(telegrafOnMQTT("disk"), c.shape, c.onDisk, 0), c.ofDisk},
				contender{"telegraf-unsynced", job(telegrafOnMQTT("unsynced"), c.shape, c.onDisk, 0), 0},
				contender{"telegraf-memory", job(telegrafOnMQTT("memory"), c.shape, min(c.values, 15*c.onDisk), 0), c.ofMemory},
				contender{"ekuiper", job(kuiperOnMQTT, c.shape, min(c.values, 3*c.onDisk), 0), 0},
				contender{"floor", floorOf(c.shape, c.values), 0})
		})
	}
}

func BenchmarkSteady(b *testing.B) {
	const rate, values = 5000, 15_000
	for _, s := range []shape{array, single, wide} {
		b.Run(s.name, func(b *testing.B) {
			contest(b, "5,000 a second, "+s.name,
				contender{"gateway", job(gatewayOnMQTT, s, values, rate), 0},
				contender{"telegraf-disk", job(telegrafOnMQTT("disk"), s, values, rate), 0},
				contender{"telegraf-memory", job(telegrafOnMQTT("memory"), s, values, rate), 0})
		})
	}
}
