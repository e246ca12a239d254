package northbound_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/rdf"
)

func TestEachBatchOfJSONLDOrJellyIsAWholeLog(t *testing.T) {
	for _, name := range []string{"jsonld", "ndjsonld", "jelly"} {
		onBench(t, func(b *bench) {
			b.store(25)
			b.feed.Append(message.Message{})
			b.start("batch: 10\nformat: " + name).WaitDrained()
			var sizes []int
			var all []byte
			for _, r := range b.broker.received() {
				format, _, _ := message.FormatOf(r.ContentType)
				for reader := format.NewReader(bytes.NewReader(r.Body), rdf.Options{}); ; {
					quads, err := reader.ReadMessage()
					if errors.Is(err, io.EOF) {
						break
					} else if err != nil || format == message.JSONLD {
						b.Fatalf("%s as %s: %v", name, r.ContentType, err)
					}
					sizes = append(sizes, len(quads))
				}
				all = append(all, r.Body...)
			}
			if want := slices.Concat([]int{1}, slices.Repeat([]int{2}, 25), []int{0}); !slices.Equal(sizes, want) {
				b.Errorf("%s: the messages have %v quads", name, sizes)
			}
			for _, m := range b.feed.Messages() {
				if !bytes.Contains(all, []byte(m.ID.String())) {
					b.Errorf("%s: %s is missing", name, m.ID)
				}
			}
			if n := bytes.Count(all, []byte("madeBy")); name == "jelly" && n != 3 {
				b.Errorf("a name is defined %d times in 3 batches", n)
			}
		})
	}
}
