package state

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
)

// bbolt's own reader trusts the file: one flipped bit can send it round a loop
// that takes all memory. So the file is read here, with every bound checked.

// The layout of a bbolt file. Its integers are in the machine's byte order.
const (
	pageSize    = 4096
	pageHeader  = 16 // its number, kind, count of elements, and overflow
	elementSize = 16
	branchPage  = 1
	leafPage    = 2
	bucketSize  = 16 // its root page and its sequence; with root 0, the page follows
)

var errDamaged = errors.New("the file is damaged, or in a newer format")

// read returns the values whose checksums hold, and an error unless that is all.
func read(file []byte) (map[string][]byte, error) {
	values := map[string][]byte{}
	t := tree{file: file, visited: map[uint64]bool{}}
	var header []byte
	t.walk(t.page(t.root()), func(name, value []byte) {
		if string(name) == bucket {
			header = value
		}
	})
	if len(header) < bucketSize {
		return values, errDamaged
	}
	page := header[bucketSize:]
	if root := binary.NativeEndian.Uint64(header); root != 0 {
		page = t.page(root)
	}
	t.walk(page, func(key, sealed []byte) {
		if len(sealed) >= 4 && binary.LittleEndian.Uint32(sealed) == checksum(key, sealed[4:]) {
			values[string(key)] = append([]byte{}, sealed[4:]...)
		}
	})
	if keys := binary.NativeEndian.Uint64(header[8:]); keys != uint64(len(values)) {
		return values, errDamaged
	}
	return values, nil
}

type tree struct {
	file    []byte
	visited map[uint64]bool
}

// page returns the file from a page on, and nothing for one that it gave before.
func (t *tree) page(number uint64) []byte {
	if number >= uint64(len(t.file)/pageSize) || t.visited[number] {
		return nil
	}
	t.visited[number] = true
	return t.file[number*pageSize:]
}

// root returns the root page that the newer good one of the meta pages names.
func (t *tree) root() (root uint64) {
	const rootAt, transactionAt, checksumAt = 16, 48, 56
	var newest uint64
	for number := range uint64(2) {
		page := t.page(number)
		if page == nil {
			break
		}
		meta, hash := page[pageHeader:], fnv.New64a()
		hash.Write(meta[:checksumAt])
		transaction := binary.NativeEndian.Uint64(meta[transactionAt:])
		if hash.Sum64() == binary.NativeEndian.Uint64(meta[checksumAt:]) && transaction >= newest {
			root, newest = binary.NativeEndian.Uint64(meta[rootAt:]), transaction
		}
	}
	return root
}

// walk yields the keys and values in a page and below it, skipping what is amiss.
func (t *tree) walk(page []byte, yield func(key, value []byte)) {
	if len(page) < pageHeader {
		return
	}
	kind, count := binary.NativeEndian.Uint16(page[8:]), binary.NativeEndian.Uint16(page[10:])
	for element := page[pageHeader:]; count > 0 && len(element) >= elementSize; element, count = element[elementSize:], count-1 {
		switch kind {
		case branchPage:
			t.walk(t.page(binary.NativeEndian.Uint64(element[8:])), yield)
		case leafPage:
			key := uint64(binary.NativeEndian.Uint32(element[4:]))
			value := key + uint64(binary.NativeEndian.Uint32(element[8:]))
			if end := value + uint64(binary.NativeEndian.Uint32(element[12:])); end <= uint64(len(element)) {
				yield(element[key:value], element[value:end])
			}
		}
	}
}
