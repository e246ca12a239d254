package mapping_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/tag"
)

// scaledTags returns a lifter, and an event of 100 tags that it scales.
func scaledTags(t testing.TB) (*plant, []tag.Reading) {
	p := newPlant(t, "-- gateway.yaml --\nrules: [{match: '{n}', set: {name: 'oven/{n}', asset: line1/oven, property: '{n}', unit: degC, scale: 0.1}}]")
	p.run("load gateway.yaml")
	readings := make([]tag.Reading, 100)
	for i := range readings {
		readings[i] = tag.Reading{Address: fmt.Sprint("t", i), Value: tag.Int(int64(2300 + i)), Time: start}
	}
	return p, readings
}

func TestCopiesAreKnownAmongTheLatestReadings(t *testing.T) {
	const remembered = 1 << 19
	p, readings := scaledTags(t)
	l := p.lifter("plc")
	var lifted []message.Reading
	stores := func(n int, redelivered bool) bool {
		readings[0].Time = start.Add(time.Duration(n))
		lifted, _ = l.Lift(lifted[:0], readings[:1], &mapping.Arrival{Redelivered: redelivered})
		return len(lifted) == 1
	}
	for n := range remembered + 1000 {
		if stores(n, false); (n < 3 || n == remembered/2) && stores(n, true) {
			t.Fatalf("a copy of the latest reading, %d, was stored", n)
		}
	}
	if stores(1000, true) || stores(remembered+999, true) || !stores(999, true) {
		t.Errorf("the readings that are known are not the latest %d", remembered)
	}
}

func TestAReloadKeepsTheSeriesThatItDoesNotChange(t *testing.T) {
	p, readings := scaledTags(t)
	before, _ := p.lifter("plc").Lift(nil, readings, &mapping.Arrival{})
	p.run("load gateway.yaml")
	if series := p.lifter("plc").Series(); len(series) != 100 || series[0] != before[0].Series {
		t.Errorf("there are %d series, or the first is new", len(series))
	}
	writeFile(t, p.dir+"/gateway.yaml", frame)
	p.run("load gateway.yaml")
	if now := p.lifter("plc").Series()[0]; now.Name != "plc/t0" || before[0].Series.Name != "oven/t0" {
		t.Errorf("an edit made %s of %s", now.Name, before[0].Series.Name)
	}
}

func BenchmarkLift(b *testing.B) {
	p, readings := scaledTags(b)
	l := p.lifter("plc")
	var lifted []message.Reading
	b.ReportAllocs()
	for b.Loop() {
		lifted, _ = l.Lift(lifted[:0], readings, &mapping.Arrival{})
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/100, "ns/reading")
}

func TestASilentTagKeepsNoFormerMappingAlive(t *testing.T) {
	p, readings := scaledTags(t)
	l, former := p.lifter("plc"), weak.Make(p.mapping)
	l.Lift(nil, readings, &mapping.Arrival{Received: p.received()})
	p.run("load gateway.yaml")
	if runtime.GC(); former.Value() != nil {
		t.Error("the former mapping is still held")
	}
	if marks := l.Stale(nil, p.received(), func(string) bool { return true }); len(marks) != len(readings) {
		t.Errorf("%d of %d tags were marked", len(marks), len(readings))
	}
}
