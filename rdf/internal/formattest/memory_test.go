package formattest

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

var logSize = flag.Int64("log-size", 1e9, "bytes of N-Quads that BenchmarkConvertLog generates")

// generate writes a log in which IRIs, blank nodes and literals never stop being new.
func generate(w io.Writer, size int64) (messages int, err error) {
	const reading = `<https://plant.example/obs/t%[2]d/%[1]d> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://www.w3.org/ns/sosa/Observation> .
<https://plant.example/obs/t%[2]d/%[1]d> <http://www.w3.org/ns/sosa/madeBySensor> <https://plant.example/sensor/t%[2]d> .
<https://plant.example/obs/t%[2]d/%[1]d> <http://www.w3.org/ns/sosa/hasResult> _:r%[1]d .
_:r%[1]d <http://qudt.org/schema/qudt/value> "%[1]d.5"^^<http://www.w3.org/2001/XMLSchema#double> .
_:r%[1]d <http://www.w3.org/2000/01/rdf-schema#comment> "%[1]d %[3]s" .
`
	out, note := bufio.NewWriter(w), strings.Repeat("a long remark. ", 40)
	fmt.Fprintln(out, `VERSION "1.2-messages"`)
	for i := 0; size > 0; messages++ {
		for range messages % 20 {
			n, _ := fmt.Fprintf(out, reading, i, i%5000, note) // Flush reports a failure.
			i, size = i+1, size-int64(n)
		}
		fmt.Fprintln(out, "MESSAGE")
	}
	return messages, out.Flush()
}

// BenchmarkConvertLog takes a log through N-Quads, Jelly and NDJSON-LD in one pass.
func BenchmarkConvertLog(b *testing.B) {
	b.SetBytes(*logSize)
	for b.Loop() {
		var stages sync.WaitGroup
		var written int
		in, out := io.Pipe()
		stages.Go(func() {
			var err error
			written, err = generate(out, *logSize)
			out.CloseWithError(err)
		})
		from := message.NQuads
		for _, to := range []message.Format{message.Jelly, message.NDJSONLD} {
			next, out := io.Pipe()
			r := from.NewReader(in, asLog)
			stages.Go(func() { out.CloseWithError(convert(r, to.NewWriter(out, asLog))) })
			in, from = next, to
		}
		samples, read := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/gc/heap/live:bytes"}}, 0
		var live uint64
		for r := from.NewReader(in, rdf.Options{}); ; read++ {
			if _, err := r.ReadMessage(); err == io.EOF { //nolint:errorlint // A wrapped one would be a failure.
				break
			} else if err != nil {
				b.Fatal(err)
			}
			metrics.Read(samples)
			live = max(live, samples[1].Value.Uint64())
		}
		if stages.Wait(); read != written {
			b.Fatalf("%d messages came out of %d", read, written)
		}
		b.ReportMetric(float64(samples[0].Value.Uint64())/(1<<20), "peak-MiB") // The runtime never unmaps.
		b.ReportMetric(float64(live)/(1<<20), "live-MiB")
		b.ReportMetric(float64(read), "messages")
	}
}
