//go:build linux

package bench

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

// BenchmarkMemory has every tag of a table send three values, at 20,000 a second.
func BenchmarkMemory(b *testing.B) {
	for _, c := range []struct {
		tags   int
		target float64
	}{{10_000, 64}, {100_000, 200}} {
		once(b, fmt.Sprint(c.tags), func(b *testing.B) float64 {
			source, cloud := startPlant(b, recordsOf("", 100, c.tags)), startCloud(b)
			p := newProgram(b).table(c.tags, "°C").run("tags: tags.csv\n" + source.source() + "sinks:\n" + cloud.sink("cloud", ""))
			source.send(max(3*c.tags, 100_000), 20_000)
			cloud.awaitAll(source.sent)
			what := fmt.Sprintf("at %d tags", c.tags)
			atMost("resident "+what, p.megabytes("VmRSS"), "MB", c.target)
			report("of that, pages of the binary", p.megabytes("RssFile"), "MB", "")
			report("peak "+what, p.megabytes("VmHWM"), "MB", "")
			return p.megabytes("VmRSS")
		})
	}
}

// BenchmarkUplink leaves out each tag's first values, which bring its context.
func BenchmarkUplink(b *testing.B) {
	const first, values = 10_000, 100_000
	for _, tags := range []int{8, 5000} {
		once(b, fmt.Sprint(tags), func(b *testing.B) float64 {
			source, c := startPlant(b, pump(b, 100, tags/8)), startCloud(b)
			newProgram(b).run(source.source() + "sinks:\n" + c.sink("cloud", "batch: {max_messages: 10, wait: 5s, compression: zstd}"))
			source.send(first, 0)
			c.await(&c.total, source.sent)
			before := c.read(&c.bytes)
			source.send(values, 0)
			c.await(&c.total, source.sent)
			each := float64(c.read(&c.bytes)-before) / values
			atMost(fmt.Sprintf("uplink, zstd, 1,000 a batch, %d tags", tags), each, "bytes a reading", 20)
			return each
		})
	}
}

// BenchmarkDelay goes from just before a message is published to JetStream's time of storing it.
func BenchmarkDelay(b *testing.B) {
	for _, c := range []struct {
		every  string
		target float64
	}{{"200ms", 250}, {"10ms", 25}} {
		once(b, c.every, func(b *testing.B) float64 {
			source, cloud := startPlant(b, single), startCloud(b)
			newProgram(b).run("store: {commit_every: " + c.every + "}\n" + source.source() + "sinks:\n" + cloud.sink("cloud", ""))
			source.send(5000, 5000)
			cloud.awaitAll(source.sent)
			first, sent := source.sent, []int64{}
			source.onSend = func(int) { sent = append(sent, time.Now().UnixNano()) }
			source.send(50_000, 5000)
			cloud.awaitAll(source.sent)
			var delays []float64
			for i, at := range sent {
				delays = append(delays, float64(cloud.stored[first+i]-at)/1e6)
			}
			atMost("delay, p99, commit_every "+c.every, percentile(delays, 99), "ms", c.target)
			return percentile(delays, 99)
		})
	}
}

// drain returns the values a second and the CPU seconds with which a backlog
// reaches JetStream, while 500 messages a second go on coming.
func drain(b *testing.B, s shape, backlog int, live bool) (rate, cpu float64) {
	source, c := startPlant(b, s), newCloud(b)
	p := newProgram(b).run(source.source() + "sinks:\n" + c.sink("cloud", ""))
	source.send(backlog, 0)
	p.awaitStored(backlog / s.size)
	before := p.cpu()
	c.start()
	delivered := func() bool {
		return p.metric(`taglift_sink_messages{sink="cloud",state="delivered",stream="plant"}`) >= float64(backlog/s.size)
	}
	for !delivered() {
		if live {
			source.send(100*s.size, 500*s.size)
		} else {
			time.Sleep(200 * time.Millisecond)
		}
	}
	cpu = p.cpu() - before
	c.count() // only now, as it would take a core
	c.awaitAll(source.sent)
	return float64(backlog) / time.Duration(c.stored[backlog-1]-c.stored[0]).Seconds(), cpu
}

func BenchmarkDrain(b *testing.B) {
	for _, c := range []struct {
		shape
		backlog int
		target  float64
	}{{array, 2_000_000, 500_000}, {single, 150_000, 40_000}} {
		once(b, c.name, func(b *testing.B) float64 {
			rate, _ := drain(b, c.shape, c.backlog, true)
			report("draining, "+c.name, rate/1000, "thousand readings a second", fmt.Sprintf("at least %.0f: %s", c.target/1000, verdict(rate >= c.target)))
			return rate
		})
	}
}

func BenchmarkStart(b *testing.B) {
	once(b, "collecting", func(b *testing.B) float64 {
		source, c := startPlant(b, recordsOf("", 100, 10_000)), startCloud(b)
		p := newProgram(b).table(10_000, "°C")
		began := time.Now()
		p.run("tags: tags.csv\n" + source.source() + "sinks:\n" + c.sink("cloud", ""))
		source.send(100, 0)
		c.awaitAll(source.sent)
		took := time.Unix(0, c.stored[0]).Sub(began).Seconds()
		atMost("start to a value in JetStream, 10,000 tags", took, "s", 1)
		return took
	})
	once(b, "change", func(b *testing.B) float64 {
		source, c := startPlant(b, recordsOf("", 100, 100_000)), startCloud(b)
		p := newProgram(b).table(100_000, "°C").run("tags: tags.csv\n" + source.source() + "sinks:\n" + c.sink("cloud", ""))
		source.send(100_000, 0)
		c.awaitAll(source.sent)
		p.table(100_000, "K")
		var live sync.WaitGroup
		live.Go(func() { source.send(10_000, 5000) })
		began := time.Now()
		p.command("reload")
		took := time.Since(began).Seconds()
		live.Wait()
		c.awaitAll(source.sent)
		atMost("a change to each of 100,000 tags applied", took, "s", 2)
		return took
	})
}

// BenchmarkGrowth compares the CPU seconds of one size with those of ten times that.
func BenchmarkGrowth(b *testing.B) {
	// With warm, the start and each tag's first two values, which bring its context, are left out.
	pass := func(b *testing.B, tags, sinks, values int, warm bool) float64 {
		source, clouds := startPlant(b, recordsOf("", 100, tags)), make([]*cloud, sinks)
		var all strings.Builder
		for n := range clouds {
			clouds[n] = startCloud(b)
			all.WriteString(clouds[n].sink(fmt.Sprint("cloud", n), ""))
		}
		p := newProgram(b).table(tags, "°C").run("tags: tags.csv\n" + source.source() + "sinks:\n" + all.String())
		send := func(values int) float64 {
			source.send(values, 0)
			for _, c := range clouds {
				c.awaitAll(source.sent)
			}
			return p.cpu()
		}
		if warm {
			before := send(2 * tags)
			return send(values) - before
		}
		return send(values)
	}
	for _, c := range []struct {
		name string
		cost func(b *testing.B, times int) float64
	}{
		{"tags", func(b *testing.B, times int) float64 { return pass(b, 10_000*times, 1, 200_000*times, false) }},
		{"known tags", func(b *testing.B, times int) float64 { return pass(b, 10_000*times, 1, 200_000*times, true) }},
		{"sinks", func(b *testing.B, times int) float64 { return pass(b, 1000, times, 200_000, false) }},
		{"backlog", func(b *testing.B, times int) float64 { _, cpu := drain(b, array, 300_000*times, false); return cpu }},
	} {
		small, _ := once(b, c.name, func(b *testing.B) float64 { return c.cost(b, 1) })
		if large, ok := once(b, c.name+"x10", func(b *testing.B) float64 { return c.cost(b, 10) }); ok {
			atMost("ten times the "+c.name, large/small, "times the CPU", 12)
		}
	}
}
