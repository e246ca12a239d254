package backup

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"
)

// The limits on an archive.
const (
	maxSize     = 20 << 20
	maxUnpacked = 160 << 20
	maxMembers  = 2000
)

// Archive is the files of a ZIP archive, by their names.
type Archive map[string][]byte

// Pack returns the archive as a file.
func (a Archive) Pack() ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(a)) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err == nil {
			_, err = member.Write(a[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

func unpack(data []byte) (Archive, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("the archive is larger than the limit of %d MiB", maxSize>>20)
	}
	// The library holds the whole directory in memory before it can be counted.
	if bytes.Count(data, []byte("PK\x01\x02")) > 2*maxMembers {
		return nil, fmt.Errorf("the archive has more than the limit of %d files", maxMembers)
	}
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("this is not a backup, or only a part of one: it cannot be read as a ZIP archive")
	}
	if len(r.File) > maxMembers {
		return nil, fmt.Errorf("the archive has more than the limit of %d files", maxMembers)
	}
	a, room := Archive{}, uint64(maxUnpacked)
	for _, f := range r.File {
		switch _, twice := a[f.Name]; {
		case f.Mode().IsDir():
			continue
		case twice || !f.Mode().IsRegular() || !fs.ValidPath(f.Name) || strings.Contains(f.Name, `\`):
			return nil, fmt.Errorf("the archive's %q is a link, is there twice, or leads out of it", f.Name)
		case f.UncompressedSize64 > room:
			return nil, fmt.Errorf("the archive unpacks to more than the limit of %d MiB", maxUnpacked>>20)
		}
		room -= f.UncompressedSize64
		member, err := f.Open() // It fails if the member is longer than it says.
		if err == nil {
			a[f.Name], err = io.ReadAll(member)
		}
		if err != nil {
			return nil, fmt.Errorf("the archive's %q is damaged: %w", f.Name, err)
		}
	}
	return a, nil
}

const saltSize = 16

// key's costs belong to the format's version, so an archive cannot choose them.
func key(passphrase string, salt []byte) []byte {
	return argon2.IDKey([]byte(passphrase), salt, 3, 64<<10, 1, chacha20poly1305.KeySize)
}

// seal returns a salt, a nonce and the encrypted data.
func seal(data []byte, passphrase string) []byte {
	head := make([]byte, saltSize+chacha20poly1305.NonceSizeX)
	_, _ = rand.Read(head)                                               // It never fails.
	cipher, _ := chacha20poly1305.NewX(key(passphrase, head[:saltSize])) // The key has the right size.
	return append(head, cipher.Seal(nil, head[saltSize:], data, nil)...)
}

func unseal(sealed []byte, passphrase string) ([]byte, error) {
	if n := saltSize + chacha20poly1305.NonceSizeX; len(sealed) >= n {
		cipher, _ := chacha20poly1305.NewX(key(passphrase, sealed[:saltSize])) // As above.
		if data, err := cipher.Open(nil, sealed[saltSize:n], sealed[n:], nil); err == nil {
			return data, nil
		}
	}
	return nil, errors.New("the passphrase is wrong, or the backup is damaged")
}
