package store

import (
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store/internal/segment"
)

// maxKept bounds the series that an Unpacker remembers.
const maxKept = 1 << 18

// Pack returns messages as they are stored, to be read on another machine: as a
// segment of one frame. They must be of one stream and epoch, with consecutive
// offsets, and at least one. Each may lack some of its readings.
func Pack(messages []message.Message) []byte { return segment.Marshal(messages, new(segment.Pool)) }

// Unpacker reads what Pack returns. Equal series of different packets are the same
// pointer. Its zero value is ready; it is not safe for concurrent use.
type Unpacker struct{ pool segment.Pool }

// Unpack returns a packet's messages, which the caller may keep.
func (u *Unpacker) Unpack(packet []byte) ([]message.Message, error) {
	u.pool.Keep = maxKept
	return segment.Unmarshal(packet, &u.pool)
}
