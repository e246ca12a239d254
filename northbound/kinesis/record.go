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
	// commentSize is what a comment adds to the ID in it.
	commentSize = len("# \n")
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
// Plain documents give a plain document, in which a comment with its ID starts
// each message. Batches give one log, which has such comments already.
type joiner struct {
	logStart []byte // nil without batches
	codec    codec
}

func newJoiner(settings northbound.Settings) *joiner {
	if settings.Batch == nil {
		return &joiner{}
	}
	return &joiner{logStart: message.NewRenderer(settings.Format).StartLog(nil), codec: codec{name: settings.Batch.Compression}}
}

// size is that of a record's data if it goes alone.
func (j *joiner) size(r *northbound.Record) int {
	if j.logStart != nil {
		return len(r.Body)
	}
	return commentSize + len(r.ID) + len(r.Body)
}

// join returns the data for the first n records: one, and as many more as fit in room.
func (j *joiner) join(records []northbound.Record, room int) (data []byte, n int) {
	n, size := j.fit(records, room)
	switch {
	case j.logStart == nil:
		data = make([]byte, 0, size)
		for _, r := range records[:n] {
			data = append(fmt.Appendf(data, "# %s\n", r.ID), r.Body...)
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
	var labelled bool
	for i := range records {
		// In one document, the blank nodes of two messages would merge.
		labels := j.logStart == nil && bytes.Contains(records[i].Body, []byte("_:"))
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
