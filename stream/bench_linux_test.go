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

// BenchmarkQueries reads 1,000 tags once a second, 10 to a message, with eight
// triples to a reading.
func BenchmarkQueries(b *testing.B) {
	const hot = "{ ?o sosa:observedProperty/:label 'a' ; sosa:hasSimpleResult ?v FILTER (?v > 99) }"
	mean := func(window string) string {
		return "SELECT ?s (AVG(?v) AS ?mean) FROM NAMED WINDOW :w ON :plant [" + window + "] { WINDOW :w { ?o sosa:madeBySensor ?s ; sosa:hasSimpleResult ?v } } GROUP BY ?s"
	}
	template := templateOf(`CONSTRUCT { ?observation a sosa:Observation ; sosa:madeBySensor ?sensor ; sosa:hasFeatureOfInterest ?feature ;
		sosa:observedProperty ?property ; sosa:resultTime ?time ; sosa:hasSimpleResult ?value ; :unit ?unit ; sosa:resultQuality ?quality .
		?sensor a sosa:Sensor ; :name ?name . ?property :label ?propertyLabel }`)
	readings := make([]message.Reading, 1000)
	for i := range readings {
		described := describe(fmt.Sprintf("line1/machine%d/%c", i/10, 'a'+i%10)).Tag
		described.Base, described.Feature, described.Unit = base, base+described.Asset, base+"unit"
		readings[i].Series, readings[i].Index = message.NewSeries(template, described), uint16(i%10)
	}
	for _, c := range [][3]string{
		{"filter", "query: q.rq", "ASK" + hot},
		{"filter_per_reading", "query: q.rq, per: reading", "ASK" + hot},
		{"shapes", "shapes: s.ttl", ":S sh:targetClass <http://www.w3.org/ns/sosa/Observation> ; sh:property [ sh:path :unit ; sh:minCount 1 ] ."},
		{"window=10000", "query: q.rq", mean("RANGE PT10S")},
		{"window=100000", "query: q.rq", mean("RANGE PT100S")},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				results, started := 0, cpuTime()
				engine := stream.New(compile(c[1], c[2], ""), func(*stream.Result) { results++ })
				const seconds = 200
				for n := range int64(seconds * 100) {
					m := message.Message{ID: message.ID{Stream: "plant", Offset: uint64(n)}, Received: today + n*second/100, Readings: readings[n%100*10:][:10]}
					for j := range m.Readings {
						m.Readings[j].Time, m.Readings[j].Value = m.Received, tag.Float64(float64((n*7+int64(j))%101))
					}
					engine.Add(&m)
				}
				if engine.Finish(); results == 0 || engine.Counts().Errors > 0 {
					b.Fatal(results, engine.Counts())
				}
				b.ReportMetric(seconds*1000/(cpuTime()-started).Seconds(), "readings/CPU-s")
			}
		})
	}
}
