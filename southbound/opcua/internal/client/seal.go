package client

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/gopcua/opcua/uapolicy"
)

var errForged = errors.New("a message from the server failed its security check")

// sealer signs and encrypts chunks with one set of keys. The zero value leaves
// them as they are.
type sealer struct {
	keys    *uapolicy.EncryptionAlgorithm
	encrypt bool
}

// longKey is the size in bytes of the largest key whose padding fits one byte.
const longKey = 256

// seal joins a chunk's header and payload, and fills in the header's size.
func (s sealer) seal(header, payload []byte) ([]byte, error) {
	chunk := append(bytes.Clone(header), payload...)
	if s.keys == nil {
		binary.LittleEndian.PutUint32(chunk[4:], uint32(len(chunk)))
		return chunk, nil
	}
	size := len(payload) + s.keys.SignatureLength()
	if s.encrypt {
		block, counters := s.keys.PlaintextBlockSize(), 1
		if s.keys.BlockSize() > longKey {
			counters = 2
		}
		padding := (block - (size+counters)%block) % block
		chunk = append(chunk, bytes.Repeat([]byte{byte(padding)}, padding+1)...)
		if counters == 2 {
			chunk = append(chunk, byte(padding>>8))
		}
		size = (size + counters + padding) / block * s.keys.BlockSize()
	}
	binary.LittleEndian.PutUint32(chunk[4:], uint32(len(header)+size))
	signature, err := s.keys.Signature(chunk)
	if err != nil {
		return nil, err
	}
	chunk = append(chunk, signature...)
	if !s.encrypt {
		return chunk, nil
	}
	secret, err := s.keys.Encrypt(chunk[len(header):])
	return append(chunk[:len(header)], secret...), err
}

// open checks a chunk whose header has the given size, and returns its payload.
func (s sealer) open(chunk []byte, header int) ([]byte, error) {
	if s.keys == nil {
		return chunk[header:], nil
	}
	if s.encrypt {
		plain, err := s.keys.Decrypt(chunk[header:])
		if err != nil {
			return nil, errForged
		}
		chunk = append(chunk[:header], plain...)
	}
	end := len(chunk) - s.keys.RemoteSignatureLength()
	if end < header+2 || s.keys.VerifySignature(chunk[:end], chunk[end:]) != nil {
		return nil, errForged
	}
	switch {
	case s.encrypt && s.keys.SignatureLength() > longKey:
		end -= int(binary.LittleEndian.Uint16(chunk[end-2:])) + 2
	case s.encrypt:
		end -= int(chunk[end-1]) + 1
	}
	if end < header {
		return nil, errForged
	}
	return chunk[header:end], nil
}
