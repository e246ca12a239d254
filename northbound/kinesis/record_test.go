package kinesis

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/rdf"
)

func TestFormatsWithoutCommentsKeepTheirIDs(t *testing.T) {
	plant := sinktest.NewPlant(t)
	for format, want := range map[message.Format]int{message.JSONLD: 1, message.NDJSONLD: 3, message.Jelly: 3} {
		j, room := newJoiner(northbound.Settings{Format: format}), 0
		var records []northbound.Record
		for i, m := range plant.Messages(3, plant.Series("oven", "temp", "")) {
			m.ID.Offset = uint64(i)
			body, _ := message.NewRenderer(format).AppendDocument(nil, &m)
			records = append(records, northbound.Record{ID: m.ID.String(), Body: body})
			room += j.size(&records[i])
		}
		data, n := j.join(records, room)
		if n != want || len(data) > room {
			t.Fatalf("%s: %d records in %d of %d bytes", format, n, len(data), room)
		}
		reader := format.NewReader(bytes.NewReader(data), rdf.Options{})
		for _, r := range records[:n] {
			if quads, err := reader.ReadMessage(); err != nil || len(quads) != 2 || !bytes.Contains(data, []byte(r.ID)) {
				t.Errorf("%s: %s has %v, %v", format, r.ID, quads, err)
			}
		}
		if _, err := reader.ReadMessage(); !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %v at the end", format, err)
		}
	}
}
