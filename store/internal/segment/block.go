package segment

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Limits on what a frame holds, which a reader enforces.
const (
	maxFrameSize = 64 << 20 // compressed or not
	maxRows      = 1 << 20  // messages, or readings
	maxTerms     = 1 << 22  // of quads and extras
)

// minCompressed is the size under which zstd's own header outweighs its gain.
const minCompressed = 128

// These fail only for wrong options. Both are safe for concurrent use.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
			zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxFrameSize))
		return d
	})
)

// block is a part of a frame, as it is stored.
type block struct {
	data       []byte
	compressed bool
}

// appendBlock appends data, compressed if that is shorter.
func appendBlock(b, data []byte, scratch *[]byte) []byte {
	var flag uint64
	if len(data) >= minCompressed {
		if *scratch = compressor().EncodeAll(data, (*scratch)[:0]); len(*scratch) < len(data) {
			data, flag = *scratch, 1
		}
	}
	return append(binary.AppendUvarint(b, uint64(len(data))<<1|flag), data...)
}

func (in *input) block() block {
	n := in.uint()
	return block{in.take(n >> 1), n&1 != 0}
}

// open returns the block's content, which may be in scratch.
func (b block) open(scratch *[]byte) (data []byte, err error) {
	if !b.compressed {
		return b.data, nil
	}
	*scratch, err = decompressor().DecodeAll(b.data, (*scratch)[:0])
	return *scratch, err
}
