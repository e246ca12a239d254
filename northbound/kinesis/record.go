package kinesis

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
)

const (
	// The limits of a record with its key: of every stream, and of a raised one.
	usualLimit   = 1 << 20
	highestLimit = 10 << 20
	maxKey       = 256
)

// partitionKey returns a key that Kinesis takes. The end of a longer one gives
// way to a hash of the whole, so that a long name loses no data.
func partitionKey(key string) string {
	if len(key) <= maxKey {
		return key
	}
	hash := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s~%x", strings.ToValidUTF8(key[:maxKey-17], ""), hash[:8])
}

// joiner makes the data of one Kinesis record from records of the forwarder.
// Each plain document is labelled with its ID, and they give a plain document, or
// a log in NDJSON-LD and Jelly. Batches give one log, which has the IDs already.
type joiner struct {
	format   message.Format
	batches  bool
	logStart []byte
	codec    codec
}

func newJoiner(settings northbound.Settings) *joiner {
	if settings.Batch == nil {
		return &joiner{format: settings.Format}
	}
	return &joiner{
		format: settings.Format, batches: true,
		logStart: message.NewRenderer(settings.Format).StartLog(nil), codec: codec{name: settings.Batch.Compression},
	}
}

// labelSize bounds what a label adds to the ID in it.
func (j *joiner) labelSize() int {
	if j.format.HasComments() {
		return len("# \n")
	}
	return 20
}

// size is that of a record's data if it goes alone.
func (j *joiner) size(r *northbound.Record) int {
	if j.batches {
		return len(r.Body)
	}
	return j.labelSize() + len(r.ID) + len(r.Body)
}

// join returns the data for the first n records: one, and as many more as fit in room.
func (j *joiner) join(records []northbound.Record, room int) (data []byte, n int) {
	n, size := j.fit(records, room)
	switch {
	case !j.batches:
		data = make([]byte, 0, size)
		for _, r := range records[:n] {
			data = j.format.AppendLabelled(data, r.Body, r.ID)
		}
		return data, n
	case n > 1:
		if data, err := j.joinLogs(records[:n]); err == nil && len(data) <= room {
			return data, n
		}
	}
	return records[0].Body, 1
}

func (j *joiner) fit(records []northbound.Record, room int) (n, size int) {
	if !j.batches && j.format == message.JSONLD { // Two documents of JSON are not one.
		records = records[:1]
	}
	var labelled bool
	for i := range records {
		// In one document, the blank nodes of two messages would merge.
		labels := !j.batches && j.format.HasComments() && bytes.Contains(records[i].Body, []byte("_:"))
		if i > 0 && (size+j.size(&records[i]) > room || labels && labelled) {
			break
		}
		n, size, labelled = n+1, size+j.size(&records[i]), labelled || labels
	}
	return n, size
}

// joinLogs compresses batches again as one. Their frames could simply follow one
// another, but some decoders stop after the first without an error.
func (j *joiner) joinLogs(batches []northbound.Record) ([]byte, error) {
	log := slices.Clone(j.logStart)
	for _, batch := range batches {
		text, err := j.codec.decode(batch.Body)
		if err != nil {
			return nil, err
		}
		log = append(log, bytes.TrimPrefix(text, j.logStart)...)
	}
	return j.codec.encode(log)
}
