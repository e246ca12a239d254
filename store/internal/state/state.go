// Package state keeps the store's cursors and other small facts in a bbolt
// file. Losing the file costs resends, never data, so a damaged one is replaced.
package state

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/taglift/taglift/internal/fsutil"
)

// bucket names the format's version.
const bucket = "v1"

// DB is where state is saved.
type DB interface {
	// Load returns what was saved. With an error, it returns what it could read.
	// It is called once, before any Save.
	Load() (map[string][]byte, error)
	// Save applies changes in one durable step; a nil value removes its key.
	// After a failure they may have been applied or not.
	Save(changes map[string][]byte) error
	Close() error
}

// File is a DB in a bbolt file.
//
// It updates only a file that it has made itself, and that has never failed it:
// bbolt trusts its pages, so writing to a damaged file could spread the damage.
// The first Save, and one after a failure, replace the file.
type File struct {
	Path string

	values  map[string][]byte
	db      *bbolt.DB
	damaged bool
}

// Load implements DB.
func (f *File) Load() (map[string][]byte, error) {
	file, readErr := os.ReadFile(f.Path)
	values, err := read(file)
	if err = cmp.Or(readErr, err); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	f.values, f.damaged = values, err != nil
	return maps.Clone(values), err
}

// Save implements DB. It leaves out a key that is too long for bbolt, which
// would keep all others from being saved.
func (f *File) Save(changes map[string][]byte) error {
	for key, value := range changes {
		if f.values[key] = value; value == nil || len(key) > bbolt.MaxKeySize {
			delete(f.values, key)
		}
	}
	err := guard(func() error {
		if f.db == nil {
			return f.replace()
		}
		return f.update(changes)
	})
	if err != nil {
		f.Close()
	}
	return err
}

func (f *File) replace() (err error) {
	fresh := f.Path + ".new"
	discard := func() { _ = os.Remove(fresh) }
	discard() // A crash may have left one.
	defer discard()
	if f.db, err = bbolt.Open(fresh, 0o640, &bbolt.Options{Timeout: time.Second, PageSize: pageSize}); err != nil {
		return err
	}
	if err := f.update(f.values); err != nil {
		return err
	}
	if f.damaged {
		f.damaged = false
		_ = os.Rename(f.Path, f.Path+".damaged") // It is kept only to be looked at.
	}
	if err := os.Rename(fresh, f.Path); err != nil {
		return err
	}
	return fsutil.SyncDir(filepath.Dir(f.Path))
}

func (f *File) update(changes map[string][]byte) error {
	return f.db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists([]byte(bucket))
		if err != nil {
			return err
		}
		// Out of order, bbolt takes quadratic time over a large transaction.
		for _, name := range slices.Sorted(maps.Keys(changes)) {
			if key, value := []byte(name), f.values[name]; value == nil {
				err = b.Delete(key)
			} else {
				err = b.Put(key, append(binary.LittleEndian.AppendUint32(nil, checksum(key, value)), value...))
			}
			if err != nil {
				return err
			}
		}
		return b.SetSequence(uint64(len(f.values))) // so that a lost key is noticed
	})
}

// Close implements DB.
func (f *File) Close() error {
	db := f.db
	if f.db = nil; db == nil {
		return nil
	}
	return db.Close()
}

// checksum covers what bbolt does not: a wrong cursor would skip messages.
func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

// guard turns the panics and faults with which bbolt meets a failing disk into
// errors.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the file is damaged: %v", p)
		}
	}()
	return f()
}
