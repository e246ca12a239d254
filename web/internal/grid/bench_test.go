package grid_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taglift/taglift/tag"
	"github.com/taglift/taglift/web/internal/grid"
)

// BenchmarkRoutes calls each route over HTTP, with 100,000 rows that have all been
// heard. cpu-ms/op is the time of the whole process, the client's included.
func BenchmarkRoutes(b *testing.B) {
	const tags = 100_000
	var table strings.Builder
	table.WriteString("source,address,name,asset,property,unit,scale\n")
	readings, ids := make([]tag.Reading, tags), make([]string, tags)
	for i := range readings {
		address := fmt.Sprintf("plant/machine%d#/signal%d", i/100, i%100)
		fmt.Fprintf(&table, "feed,%s,m%d/s%d,hall/m%[2]d,pressure,bar,0.1\n", address, i/100, i%100)
		readings[i], ids[i] = tag.Reading{Address: address, Value: tag.Int(int64(i))}, "feed|"+address
	}
	r := start(b, "", table.String())
	for range 10 {
		r.emit(readings...)
	}
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail for the process itself.
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	round := 0
	run := func(name string, prepare, work func()) {
		b.Run(name, func(b *testing.B) {
			var spent time.Duration
			for b.Loop() {
				if round++; prepare != nil {
					b.StopTimer()
					prepare()
					b.StartTimer()
				}
				before := cpu()
				work()
				spent += cpu() - before
			}
			b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
	get := func(path string) func() { return func() { r.Call("GET", path, nil, nil) } }
	edit := func(ids []string) func() {
		return func() {
			r.Call("POST", "/tags/edits", grid.Edits{Edits: []grid.Edit{{IDs: ids, Cells: grid.Cells{"asset": fmt.Sprint("a", round)}}}}, nil)
		}
	}
	run("list a new draft", edit(ids[:1]), get("/tags"))
	run("list again", nil, get("/tags"))
	run("search", nil, get("/tags?q=m77+bar"))
	run("sort", nil, get("/tags?sort=name&descending=true"))
	run("100 rows", nil, func() { r.Call("POST", "/tags/rows", grid.RowIDs{IDs: ids[500:600]}, nil) })
	run("edit a cell", nil, edit(ids[:1]))
	run("edit every row", nil, edit(ids))
	r.counts("")
	run("counts", nil, get("/tags/counts"))
	run("export csv", nil, get("/tags/export"))
	run("export xlsx", nil, get("/tags/export?format=xlsx"))
	run("trend of a million readings", nil, get(fmt.Sprint("/streams/plant/trend?name=m5/s5&to_ms=", time.Now().UnixMilli())))
}
