package store

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// backlog returns a closed store in which readings of 5,000 tags wait for a sink.
func backlog(b *testing.B, readings int) Options {
	o := options(b.TempDir())
	o.MaxSize = 4 << 30
	s := start(b, o)
	l := s.Log("plant")
	l.Cursor("sink", true)
	series, levels := make([]*message.Series, 5000), make([]int, 5000)
	for i := range series {
		series[i] = seriesNamed(fmt.Sprintf("machine%d/signal%d", i/100, i%100))
	}
	noise := rand.New(rand.NewPCG(1, 1))
	m := []message.Message{{Source: "test", Readings: make([]message.Reading, 100)}}
	for n := 0; n < readings; n += len(m[0].Readings) {
		m[0].Received = 1767225600e9 + int64(n)*1e5
		for i := range m[0].Readings {
			j := (n + i) % len(series)
			levels[j] += noise.IntN(2001) - 1000
			m[0].Readings[i] = message.Reading{Series: series[j], Time: m[0].Received, Value: tag.Float64(float64(levels[j]) / 1000)}
		}
		check(b, l.WaitForRoom(b.Context(), false))
		check(b, l.Append(Entry{Messages: m}))
	}
	check(b, s.Close())
	return o
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for pools and weak pointers
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkRestart times Open and a sink's first read. It reports what the open
// store adds to the heap, and that with the reader and its batch, which depends on
// the number of tags. The small backlog is there to compare the latter with.
func BenchmarkRestart(b *testing.B) {
	for _, readings := range []int{0, 100_000, 100_000_000} {
		b.Run(fmt.Sprint(readings, " readings"), func(b *testing.B) {
			o := backlog(b, readings)
			restart := func(measure func(unit string)) {
				s := must(Open(o))
				cursor, _ := s.Log("plant").Cursor("sink", true)
				s.Start()
				measure("open-MiB")
				offset, _ := cursor.Position()
				r := s.Log("plant").Read(offset)
				batch := must(r.Next())
				measure("reading-MiB")
				if end, _ := s.Log("plant").End(); end != uint64(readings/100) || readings > 0 && batch.Messages[0].ID.Offset != 0 {
					b.Fatalf("the log ends at %d", end)
				}
				r.Close()
				check(b, s.Close())
			}
			for b.Loop() {
				restart(func(string) {})
			}
			before := liveHeap()
			restart(func(unit string) { b.ReportMetric(max(liveHeap()-before, 0), unit) })
			b.ReportMetric(float64(sizeOf(filesLike(o.Dir, "*")))/(1<<20), "disk-MiB")
		})
	}
}
