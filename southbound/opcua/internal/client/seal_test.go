package client

import (
	"bytes"
	"errors"
	"testing"

	"github.com/gopcua/opcua/ua"
	"github.com/gopcua/opcua/uapolicy"
)

func TestSealedChunkOpensOnlyIfUnchanged(t *testing.T) {
	ours, theirs := nonce(32), nonce(32)
	for _, policy := range uapolicy.SupportedPolicies() {
		if policy == ua.SecurityPolicyURINone {
			continue
		}
		sending, err1 := uapolicy.Symmetric(policy, ours, theirs)
		receiving, err2 := uapolicy.Symmetric(policy, theirs, ours)
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		const header = 16
		for size := 8; size < 48; size++ {
			encrypt, payload := size%2 == 0, nonce(size/2+8)
			chunk, err := sealer{sending, encrypt}.seal(make([]byte, header), payload)
			receiver := sealer{receiving, encrypt}
			if got, openErr := receiver.open(bytes.Clone(chunk), header); err != nil || openErr != nil || !bytes.Equal(got, payload) {
				t.Fatalf("%s: %x became %x, %v, %v", policy, payload, got, err, openErr)
			}
			for i := range chunk {
				changed := bytes.Clone(chunk)
				changed[i] ^= 1
				_, changedErr := receiver.open(changed, header)
				_, shortErr := receiver.open(bytes.Clone(chunk[:max(i, header)]), header)
				if !errors.Is(changedErr, errForged) || !errors.Is(shortErr, errForged) {
					t.Fatalf("%s: changing byte %d gave %v, and cutting there gave %v", policy, i, changedErr, shortErr)
				}
			}
		}
	}
}
