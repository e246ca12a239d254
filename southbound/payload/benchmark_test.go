package payload

import (
	"fmt"
	"strings"
	"testing"
)

// shapes are the usual JSON payloads, each with its name in want.
func shapes() []example {
	const records = "records: {name: /tag, value: /value, time: /ts}"
	var array, wide []string
	for i := range 100 {
		array = append(array, fmt.Sprintf(`{"seq":%d,"ts":1767225600%03d,"tag":"line1.temp%d","value":%d.25}`, i, i, i, 100+i))
		wide = append(wide, fmt.Sprintf(`"temp%d":%d.25`, i, 100+i))
	}
	return []example{
		{want: "one record", options: records, payload: array[0]},
		{want: "100 records", options: records, payload: "[" + strings.Join(array, ",") + "]"},
		{want: "100 fields", options: "time: /ts", payload: `{"ts":"2026-01-01T00:00:00.12Z",` + strings.Join(wide, ",") + "}"},
	}
}

func TestNumericReadingsAllocateNothing(t *testing.T) {
	for _, shape := range append(shapes(), example{want: "bare", payload: "21.5"}) {
		d, payload := decoder(t, shape.options), []byte(shape.payload)
		n := testing.AllocsPerRun(10, func() {
			if readings, err := d.Decode("plant/line1", payload); err != nil || len(readings) == 0 {
				t.Fatal(err)
			}
		})
		if n != 0 {
			t.Errorf("%s: %v allocations", shape.want, n)
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	for _, shape := range shapes() {
		b.Run(shape.want, func(b *testing.B) {
			d, payload, count := decoder(b, shape.options), []byte(shape.payload), 0
			b.ReportAllocs()
			for b.Loop() {
				readings, _ := d.Decode("plant/line1", payload)
				count += len(readings)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(count), "ns/reading")
		})
	}
}
