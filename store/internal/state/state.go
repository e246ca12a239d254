// Package state keeps the store's cursors and other small facts in a bbolt
// file. Losing the file costs resends, never data, so a damaged one is replaced.
package state

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
)

// bucket names the format's version.
const bucket = "v1"

// DB is where state is saved.
type DB interface {
	// Load returns what was saved. With an error, it returns what it could read.
	Load() (map[string][]byte, error)
	// Save applies changes in one durable step; a nil value removes its key.
	// After a failure, or a failed Load, the next call is given every key.
	Save(changes map[string][]byte) error
	Close() error
}

// File is a DB in a bbolt file, which is made by the first Save.
type File struct {
	Path string

	db      *bbolt.DB
	damaged bool
}

// Load implements DB.
func (f *File) Load() (map[string][]byte, error) {
	values := map[string][]byte{}
	err := guard(func() error {
		db, err := bbolt.Open(f.Path, 0o640, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
		if err != nil {
			return err
		}
		defer db.Close()
		return db.View(func(tx *bbolt.Tx) error {
			b := tx.Bucket([]byte(bucket))
			if b == nil {
				return nil
			}
			return b.ForEach(func(key, sealed []byte) error {
				if len(sealed) < 4 || binary.LittleEndian.Uint32(sealed) != checksum(key, sealed[4:]) {
					return errors.New("a value fails its checksum")
				}
				values[string(key)] = append([]byte{}, sealed[4:]...)
				return nil
			})
		})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return values, nil
	}
	f.damaged = err != nil
	return values, err
}

// Save implements DB.
func (f *File) Save(changes map[string][]byte) error {
	err := guard(func() error {
		if err := f.open(); err != nil {
			return err
		}
		return f.db.Update(func(tx *bbolt.Tx) error {
			b, err := tx.CreateBucketIfNotExists([]byte(bucket))
			for key, value := range changes {
				if err != nil {
					break
				}
				if value == nil {
					err = b.Delete([]byte(key))
				} else {
					err = b.Put([]byte(key), append(binary.LittleEndian.AppendUint32(nil, checksum([]byte(key), value)), value...))
				}
			}
			return err
		})
	})
	if err != nil {
		_, fromSystem := errors.AsType[syscall.Errno](err)
		f.damaged = f.damaged || !fromSystem
		_ = f.Close() // The next Save starts afresh.
	}
	return err
}

func (f *File) open() (err error) {
	if f.db != nil {
		return nil
	}
	if f.damaged {
		if err := os.Rename(f.Path, f.Path+".damaged"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		f.damaged = false
	}
	f.db, err = bbolt.Open(f.Path, 0o640, &bbolt.Options{Timeout: time.Second})
	return err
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

// guard turns the panics and faults with which bbolt meets damage into errors.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the file is damaged: %v", p)
		}
	}()
	return f()
}
