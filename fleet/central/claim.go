package central

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go/jetstream"
)

var errTaken = errors.New("another worker has taken the partition over")

// entry is a partition's value in the bucket, as JSON. It is only ever changed by
// compare-and-set, so a worker that has lost the partition can save nothing.
type entry struct {
	Version int    `json:"version"`
	Owner   string `json:"owner,omitempty"`
	// Chunks are the sequence numbers of the checkpoint, in its stream.
	Chunks []uint64 `json:"chunks,omitempty"`
	Progress
}

// Progress is how far a partition had come at its checkpoint. Counts are since its first message.
type Progress struct {
	Saved time.Time `json:"saved,omitzero"`
	// Through is the site's time of receipt of what was read last, and Arrived
	// when JetStream got that.
	Through time.Time `json:"through,omitzero"`
	Arrived time.Time `json:"arrived,omitzero"`
	// CheckpointSize is in bytes, compressed.
	CheckpointSize int `json:"checkpoint_size"`

	Readings uint64 `json:"readings"`
	Results  uint64 `json:"results"`
	Late     uint64 `json:"late"`
	// Missed counts the site's messages that never came, or had expired.
	Missed uint64 `json:"missed"`
	// Faults counts failed expressions and queries, holes in the input, and what could not
	// be read or written.
	Faults    uint64    `json:"faults"`
	LastFault string    `json:"last_fault,omitempty"`
	FaultedAt time.Time `json:"faulted_at,omitzero"`
}

// checkpoint is stored in gob and zstd, so its fields' names are part of the format.
type checkpoint struct {
	// Sequence is that of the last message that was read from the stream with InputID.
	InputID  string
	Sequence uint64
	Input    input
	Context  described
	Cascade  []byte
}

// These fail only for wrong options, and are safe for concurrent use.
var (
	compressor   = sync.OnceValue(func() *zstd.Encoder { e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)); return e })
	decompressor = sync.OnceValue(func() *zstd.Decoder { d, _ := zstd.NewReader(nil); return d })
)

// claim is an entry as a worker last saw it.
type claim struct {
	*hub
	key      string
	revision uint64
	entry
}

// readClaim gives an empty entry for a partition that has none.
func (h *hub) readClaim(ctx context.Context, id partitionID) (*claim, error) {
	c := &claim{hub: h, key: id.String(), entry: entry{Version: version}}
	stored, err := h.claims.Get(ctx, c.key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return c, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading its entry: %w", err)
	}
	if c.revision = stored.Revision(); json.Unmarshal(stored.Value(), &c.entry) != nil || c.Version != version {
		return nil, fmt.Errorf("its entry in %s is damaged, or from a later release", h.claims.Bucket())
	}
	return c, nil
}

// write stores the entry, unless someone else has changed it.
func (c *claim) write(ctx context.Context) (err error) {
	value, _ := json.Marshal(c.entry)
	if c.revision == 0 {
		c.revision, err = c.claims.Create(ctx, c.key, value)
	} else {
		c.revision, err = c.claims.Update(ctx, c.key, value, c.revision)
	}
	return asTaken(err)
}

// asTaken recognises the refusal of an expected sequence number.
func asTaken(err error) error {
	const wrongLast, anotherInFlight = 10071, 10164
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && (api.ErrorCode == wrongLast || api.ErrorCode == anotherInFlight) {
		return errTaken
	}
	return err
}

func (c *claim) load(ctx context.Context) (saved checkpoint, err error) {
	var packed []byte
	for _, sequence := range c.Chunks {
		chunk, err := c.checkpoints.GetMsg(ctx, sequence)
		if err != nil {
			return saved, fmt.Errorf("reading its checkpoint: %w", err)
		}
		packed = append(packed, chunk.Data...)
	}
	if len(c.Chunks) == 0 {
		return saved, nil
	}
	data, err := decompressor().DecodeAll(packed, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&saved)
	}
	if err != nil {
		return saved, fmt.Errorf("its checkpoint is damaged: %w", err)
	}
	return saved, nil
}

// save adds a checkpoint, points the entry at it, and only then removes the older
// ones. The object store would not do, as it replaces without a condition.
func (c *claim) save(ctx context.Context, saved *checkpoint) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(saved); err != nil {
		return err
	}
	packed, subject := compressor().EncodeAll(data.Bytes(), nil), c.subject("checkpoint", c.key)
	c.Chunks, c.CheckpointSize, c.Saved = nil, len(packed), time.Now()
	for chunk := range slices.Chunk(packed, min(int(c.link.MaxPayload())/2, 512<<10)) {
		ack, err := c.js.Publish(ctx, subject, chunk)
		if err != nil {
			return fmt.Errorf("saving its checkpoint: %w", err)
		}
		c.Chunks = append(c.Chunks, ack.Sequence)
	}
	if err := c.write(ctx); err != nil {
		return fmt.Errorf("saving its checkpoint: %w", err)
	}
	_ = c.checkpoints.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(c.Chunks[0])) // or the next time
	return nil
}
