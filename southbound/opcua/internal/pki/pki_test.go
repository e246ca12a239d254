package pki

import (
	"bytes"
	"crypto/x509"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestOwnIsMadeOnceAndValidWhateverTheClockSays(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	identities := make([]*Identity, 3)
	var wg sync.WaitGroup
	for i := range identities {
		wg.Go(func() {
			var err error
			if identities[i], err = Own(dir, "line 1"); err != nil {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); t.Failed() {
		return
	}
	own := identities[0]
	if slices.ContainsFunc(identities, func(other *Identity) bool { return !bytes.Equal(other.DER, own.DER) }) {
		t.Error("callers at the same time got different certificates")
	}
	if own.NotBefore.Year() != 1970 || own.NotAfter.Year() != 2049 || !strings.HasSuffix(own.URI, ":taglift:line%201") {
		t.Errorf("%s is valid from %v to %v", own.URI, own.NotBefore, own.NotAfter)
	}
	key := filepath.Join(dir, ownFolder, ownKey)
	if info, err := os.Stat(key); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v, %v", info, err)
	}

	// Servers have approved the certificate, so a damaged key is not replaced unasked.
	if err := os.WriteFile(key, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Own(dir, "line 1"); err == nil || !strings.Contains(err.Error(), "delete it") {
		t.Errorf("a damaged key gave %v", err)
	}
}

func TestListAndOddCertificates(t *testing.T) {
	own, err := Own(t.TempDir(), "test")
	if err != nil {
		t.Fatal(err)
	}
	// Each has a negative serial number, and comes in a chain.
	certificate := func(n int64) *Certificate {
		template := &x509.Certificate{SerialNumber: big.NewInt(0x7abcde00 + n)}
		der, err := x509.CreateCertificate(nil, template, template, &own.Key.PublicKey, own.Key)
		if err != nil {
			t.Fatal(err)
		}
		der = bytes.Replace(der, []byte{0x7a, 0xbc, 0xde}, []byte{0x8a, 0xbc, 0xde}, 1)
		cert, err := Parse(slices.Concat(der, own.DER))
		if err != nil || !bytes.Equal(cert.DER, der) {
			t.Fatalf("parsing gave %v", err)
		}
		return cert
	}
	list, first := List(t.TempDir()), certificate(0)
	check := func(cert *Certificate, want bool) {
		t.Helper()
		if trusted, err := list.Check(cert); err != nil || trusted != want {
			t.Fatalf("trusted is %v, %v; want %v", trusted, err, want)
		}
	}
	check(first, false)
	if err := list.Set(first.Fingerprint()[:16], Trusted); err == nil {
		t.Error("a part of a fingerprint was enough")
	}
	if err := list.Set(first.Fingerprint(), Trusted); err != nil {
		t.Fatal(err)
	}
	for n := range int64(maxPending + 5) {
		check(certificate(n+1), false)
	}
	check(first, true)
	if entries, err := list.Entries(); err != nil || len(entries) != maxPending+1 {
		t.Errorf("there are %d entries, %v", len(entries), err)
	}
}
