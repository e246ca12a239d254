// Package segment encodes and decodes the files of the store's log, as
// docs/store-format.md defines them. It knows nothing of folders or syncing.
package segment

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 1

// HeaderSize is the length of the header, after which the frames start.
const HeaderSize = 32

const magic = "TAGLIFT\n"

// ErrNewer means that a later release wrote the segment.
var ErrNewer = errors.New("written in a newer store format; run the release that wrote it, or a later one")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Header starts a segment. The file's name repeats it.
type Header struct {
	Epoch uint64
	Base  uint64 // the offset of the first message
}

func (h Header) append(b []byte) []byte {
	start := len(b)
	b = binary.LittleEndian.AppendUint32(append(b, magic...), Version)
	b = binary.LittleEndian.AppendUint64(b, h.Epoch)
	b = binary.LittleEndian.AppendUint64(b, h.Base)
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b[start:], castagnoli))
}

// parseHeader returns false for a damaged header.
func parseHeader(b []byte) (Header, bool, error) {
	if len(b) < HeaderSize || string(b[:8]) != magic || binary.LittleEndian.Uint32(b[28:]) != crc32.Checksum(b[:28], castagnoli) {
		return Header{}, false, nil
	}
	if binary.LittleEndian.Uint32(b[8:]) > Version {
		return Header{}, false, ErrNewer
	}
	return Header{Epoch: binary.LittleEndian.Uint64(b[12:]), Base: binary.LittleEndian.Uint64(b[20:])}, true, nil
}

// seed starts each frame's CRC, so that a frame left on the disk by another
// segment is not taken for one of this.
func (h Header) seed() uint32 {
	return uint32(h.Epoch>>32 ^ h.Epoch ^ h.Base>>32 ^ h.Base)
}

// Name is what a segment file's name says.
type Name struct {
	Stream string
	// Sequence orders all of a store's segments by age, without a clock.
	Sequence uint64
	Header
}

func (n Name) String() string {
	return fmt.Sprintf("%s.%010d.%d.%016x.seg", n.Stream, n.Sequence, n.Base, n.Epoch)
}

// ParseName returns false for a file that is not named as a segment.
func ParseName(file string) (Name, bool) {
	stream, rest, _ := strings.Cut(file, ".")
	n := Name{Stream: stream}
	_, err := fmt.Sscanf(rest, "%d.%d.%x.seg", &n.Sequence, &n.Base, &n.Epoch)
	return n, err == nil && n.String() == file
}
