package access

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/taglift/taglift/internal/fsutil"
	"github.com/taglift/taglift/web/internal/api"
)

const (
	usersFile    = "users.json"
	usersVersion = 1
	maxUsersSize = 1 << 20
)

// book is the content of the users file.
type book struct {
	Version   int           `json:"version"`
	SetupCode string        `json:"setup_code,omitempty"` // only while there is no admin
	Users     []storedUser  `json:"users"`
	Tokens    []storedToken `json:"tokens"`
}

type storedUser struct {
	User
	Password string `json:"password"`
	// Stamp is drawn anew with each change, which ends the user's sessions.
	Stamp string `json:"stamp"`
}

type storedToken struct {
	Token
	SHA256 string `json:"sha256"`
}

func (b *book) hasAdmin() bool {
	return slices.ContainsFunc(b.Users, func(u storedUser) bool { return u.Role == api.Admin })
}

// bookFile keeps a book on disk. Commands and restores change the file beside a
// running gateway, so each read looks whether it is still the same.
type bookFile struct {
	dir string

	mu   sync.Mutex
	seen fs.FileInfo
	book *book
}

// read returns a book that must not be changed. If the file is damaged it
// returns an error, and nobody gets in.
func (f *bookFile) read() (*book, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now, err := os.Stat(filepath.Join(f.dir, usersFile))
	if err == nil && os.SameFile(now, f.seen) && now.ModTime().Equal(f.seen.ModTime()) && now.Size() == f.seen.Size() {
		return f.book, nil
	}
	b, err := f.load()
	if err == nil {
		f.seen, f.book = now, b
	}
	return b, err
}

func (f *bookFile) load() (*book, error) {
	file, err := os.Open(filepath.Join(f.dir, usersFile))
	if errors.Is(err, fs.ErrNotExist) {
		return &book{Version: usersVersion}, nil
	}
	var b book
	if err == nil {
		defer file.Close()
		err = json.NewDecoder(io.LimitReader(file, maxUsersSize)).Decode(&b)
	}
	if err == nil && b.Version != usersVersion {
		err = fmt.Errorf("it has version %d, and this gateway reads %d", b.Version, usersVersion)
	}
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err // The message is shown without a login.
	}
	if err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable,
			"nobody can log in, as web/%s in the store's folder cannot be read (%v); restore it, or delete it and run `gateway setup-link`", usersFile, err)
	}
	return &b, nil
}

// update changes the file, or else nothing.
func (f *bookFile) update(change func(*book) error) error {
	unsaved := func(err error) error {
		return api.Errorf(http.StatusInsufficientStorage, "the users cannot be saved: %w", err)
	}
	folder, err := lock(f.dir)
	if err != nil {
		return unsaved(err)
	}
	defer folder.Close()
	b, err := f.load()
	if err != nil {
		return err
	}
	hadAdmin := b.hasAdmin()
	if err := change(b); err != nil {
		return err
	}
	if b.hasAdmin() {
		b.SetupCode = ""
	} else if hadAdmin {
		return api.Errorf(http.StatusConflict, "that would leave no admin; make another one first")
	}
	data, err := json.MarshalIndent(b, "", "  ")
	if err == nil {
		err = fsutil.WriteFile(filepath.Join(f.dir, usersFile), append(data, '\n'), 0o600)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen = nil
	if err != nil {
		return unsaved(err)
	}
	return nil
}

// lock makes a folder if need be, and keeps other writers out until it is closed.
func lock(dir string) (io.Closer, error) {
	if err := fsutil.MkdirAll(dir); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}
