package stream_test

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/stream"
	"github.com/taglift/taglift/tag"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func heapSize() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// benchmark reads each tag once a second, 100 to a message, for some seconds after
// as many to warm up. The CPU time is the whole process's, so it includes the
// garbage collector's.
func benchmark(b *testing.B, definition string, tags int, warm, seconds int64) {
	readings := make([]message.Reading, tags)
	for i := range readings {
		readings[i].Series = describe(fmt.Sprintf("line1/machine%d/%c", i/10, 'a'+i%10))
	}
	for b.Loop() {
		before, results := heapSize(), 0
		engine := stream.New(define("{%s}", definition), func(*stream.Result) { results++ })
		var started time.Duration
		for s := range warm + seconds {
			if s == warm {
				started, results = cpuTime(), 0
			}
			for i := 0; i < tags; i += 100 {
				m := message.Message{Received: today + s*second + int64(i), Readings: readings[i : i+100]}
				for j := range m.Readings {
					m.Readings[j].Time, m.Readings[j].Value = m.Received, tag.Float64(float64((s*7+int64(j))%101))
				}
				engine.Add(&m)
			}
		}
		n := float64(tags) * float64(seconds)
		b.ReportMetric(n/(cpuTime()-started).Seconds(), "readings/CPU-s")
		b.ReportMetric((heapSize()-before)/float64(tags), "B/tag")
		b.ReportMetric(float64(results)/n, "results/reading")
		runtime.KeepAlive(engine)
	}
}

const four = "aggregate: [avg, min, max, count]"

func BenchmarkTumbling(b *testing.B) {
	b.Run("tags=100000", func(b *testing.B) { benchmark(b, "window: {size: 1m}, "+four, 100_000, 30, 120) })
	// Memory follows the open windows, however many readings each has.
	for _, seconds := range []int64{30, 3000} {
		b.Run(fmt.Sprint("readings=", seconds), func(b *testing.B) { benchmark(b, "window: {size: 1h}, "+four, 5000, 0, seconds) })
	}
}

func BenchmarkSliding(b *testing.B) {
	for _, overlap := range []int64{2, 10, 100, 1000} {
		b.Run(fmt.Sprint("overlap=", overlap), func(b *testing.B) {
			benchmark(b, fmt.Sprintf("window: {type: sliding, size: %ds, step: 10s}, %s", overlap*10, four), 200, 10_000, 20_000)
		})
	}
}

func BenchmarkOthers(b *testing.B) {
	for _, c := range [][2]string{
		{"percentiles", "window: {size: 1m}, aggregate: [p50, p99]"},
		{"time_avg", "window: {size: 1m}, aggregate: [time_avg, increase]"},
		{"by_asset", "window: {size: 1m}, group_by: asset, " + four},
		{"where", "where: value > 99"},
		{"checks", "checks: {min: 0, max: 99, max_rate: 50, flat: 1m, silence: 1m}"},
		{"calculate", "calculate: {sum: a+b+c+d+e+f+g+h+i+j}"},
		{"pattern", "pattern: {type: held, when: a+b+c+d+e+f+g+h+i+j > 500, for: 3s}"},
	} {
		b.Run(c[0], func(b *testing.B) { benchmark(b, c[1], 5000, 30, 240) })
	}
}
