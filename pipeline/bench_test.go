package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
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

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
