package pki

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/fsutil"
)

// The states of a listed certificate, which are also the names of their folders.
const (
	Trusted = "trusted"
	Pending = "pending"
)

// maxPending bounds the refused certificates that are kept. The oldest go first.
const maxPending = 20

// List is the folder of one source's trusted and pending certificates. It holds
// nothing in memory, so another process may change it.
type List string

// Entry is a certificate in a List.
type Entry struct {
	*Certificate
	State string
	File  string
	added time.Time
}

// Entries returns the trusted certificates and then the pending ones. Files may
// have any name, and those that hold no certificate are passed over.
func (l List) Entries() (entries []Entry, err error) {
	for _, state := range []string{Trusted, Pending} {
		files, err := os.ReadDir(filepath.Join(string(l), state))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, file := range files {
			path := filepath.Join(string(l), state, file.Name())
			cert, err := Load(path)
			if errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
			if info, statErr := file.Info(); err == nil && statErr == nil && !strings.HasPrefix(file.Name(), ".") {
				entries = append(entries, Entry{cert, state, path, info.ModTime()})
			}
		}
	}
	return entries, nil
}

// Check reports whether a certificate is trusted. If not, it is kept as pending.
func (l List) Check(cert *Certificate) (trusted bool, err error) {
	entries, err := l.Entries()
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(entries, func(e Entry) bool { return bytes.Equal(e.DER, cert.DER) }); i >= 0 {
		return entries[i].State == Trusted, nil
	}
	pending := slices.DeleteFunc(entries, func(e Entry) bool { return e.State != Pending })
	slices.SortFunc(pending, func(a, b Entry) int { return b.added.Compare(a.added) })
	for _, old := range pending[min(len(pending), maxPending-1):] {
		if err := os.Remove(old.File); err != nil {
			return false, err
		}
	}
	return false, fsutil.WriteFile(l.path(Pending, cert), cert.DER, 0o644)
}

// Set moves a listed certificate to a state. The fingerprint may have capitals
// and colons.
func (l List) Set(fingerprint, state string) error {
	entries, err := l.Entries()
	if err != nil {
		return err
	}
	plain := strings.ToLower(strings.NewReplacer(":", "", " ", "").Replace(fingerprint))
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Fingerprint() != plain })
	if len(entries) == 0 {
		return fmt.Errorf("no server of this source has shown a certificate with the SHA-256 fingerprint %q", fingerprint)
	}
	target := l.path(state, entries[0].Certificate)
	if err := fsutil.WriteFile(target, entries[0].DER, 0o644); err != nil {
		return err
	}
	for _, e := range entries {
		if e.File != target {
			if err := errors.Join(os.Remove(e.File), fsutil.SyncDir(filepath.Dir(e.File))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l List) path(state string, cert *Certificate) string {
	return filepath.Join(string(l), state, cert.Fingerprint()+".der")
}
