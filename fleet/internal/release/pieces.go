package release

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"hash/crc32"
)

// A piece ends after one line in cutEvery, chosen by its content. So a row that is
// added to a table changes its own piece, and does not shift the others.
const (
	cutEvery = 256
	minPiece = 16 << 10
	// MaxPiece is small enough to cross a slow link within a request's time.
	MaxPiece = 128 << 10
)

// Pieces holds parts of files by their IDs.
type Pieces map[string][]byte

// ID returns the SHA-256 of some data, in letters that a NATS key may have.
func ID(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Add cuts a file up, keeps the pieces and returns their IDs in order.
func (p Pieces) Add(data []byte) []string {
	ids := []string{}
	for len(data) > 0 {
		n := pieceLength(data[:min(len(data), MaxPiece)])
		id := ID(data[:n])
		ids, p[id], data = append(ids, id), data[:n], data[n:]
	}
	return ids
}

func pieceLength(data []byte) (n int) {
	for line := range bytes.Lines(data) {
		if n += len(line); n >= minPiece && crc32.ChecksumIEEE(line)%cutEvery == 0 {
			break
		}
	}
	return n
}
