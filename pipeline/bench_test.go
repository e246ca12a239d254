package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

// BenchmarkLiftStoreRender takes readings, 100 to a message, through a rule and
// the sosa template into a store that syncs, reads them back and renders TriG.
// cpu-ns/reading is the time of the whole process, on all cores.
func BenchmarkLiftStoreRender(b *testing.B) {
	const perMessage, machines = 100, 10
	p := newPlant(b, `rules:
  - match: "plant/{machine}#/{signal}"
    set: {name: "{machine}/{signal}", asset: "line1/{machine}", property: "{signal}", unit: °C}
`)
	in := p.start().now.Load().sources["feed"]
	random := rand.New(rand.NewPCG(1, 2))
	events := make([]southbound.Event, 64*machines)
	for i := range events {
		for j := range perMessage {
			events[i].Readings = append(events[i].Readings, tag.Reading{
				Address: fmt.Sprintf("plant/machine%d#/signal%d", i%machines, j), Value: tag.Float64(float64(200_000+random.IntN(5000)) / 1000),
			})
		}
	}
	reader, renderer := in.stream.Read(0), message.NewRenderer(message.TriG)
	defer reader.Close()
	var text []byte
	rendered := 0
	drain := func() {
		for batch, err := reader.Next(); !batch.IsEmpty() || err != nil; batch, err = reader.Next() {
			check(b, err)
			for i := range batch.Messages {
				text, err = renderer.AppendDocument(text[:0], &batch.Messages[i])
				check(b, err)
				rendered += len(batch.Messages[i].Readings)
			}
		}
	}

	ctx, start, cpu := context.Background(), time.Now(), cpuTime(b)
	b.ResetTimer()
	for i := range b.N {
		e := events[i%len(events)]
		at := start.Truncate(time.Second).Add(time.Duration(i) * time.Millisecond)
		for j := range e.Readings {
			e.Readings[j].Time = at
		}
		check(b, in.Emit(ctx, e))
		drain()
	}
	check(b, in.store.Sync(ctx))
	drain()
	if rendered != b.N*perMessage {
		b.Fatalf("rendered %d of %d readings", rendered, b.N*perMessage)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(rendered), "ns/reading")
	b.ReportMetric(float64(cpuTime(b)-cpu)/float64(rendered), "cpu-ns/reading")
}

// BenchmarkRestart stores 100 million readings of 5,000 tags, and then starts the
// gateway with all of them waiting for a sink that is down, and with none.
func BenchmarkRestart(b *testing.B) {
	const tags, rounds = 5000, 20_000
	p := newPlant(b, "sinks: {cloud: {type: down}}\n")
	g, random := p.launch(), rand.New(rand.NewPCG(1, 2))
	e := eventOf(tags, tag.Value{})
	for round := range rounds {
		for i := range e.Readings {
			e.Readings[i].Time, e.Readings[i].Value = time.Unix(int64(round), 0), tag.Float64(float64(200_000+random.IntN(5000))/1000)
		}
		check(b, g.now.Load().sources["feed"].Emit(b.Context(), e))
	}
	check(b, g.Close())

	for _, c := range [][2]string{{"all waiting", "cloud: {type: down}"}, {"none waiting", "other: {type: down, start: latest}"}} {
		p.configure("sinks: {" + c[1] + "}\n")
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				g := p.launch()
				check(b, g.now.Load().sources["feed"].Emit(b.Context(), eventOf(1, tag.Int(1))))
				check(b, g.store.Sync(b.Context()))
				status := g.Status()
				b.StopTimer()
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
				for _, sink := range status.Sinks {
					b.ReportMetric(float64(sink.Streams["plant"].Waiting), "waiting-messages")
				}
				check(b, g.Close())
				b.StartTimer()
			}
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
