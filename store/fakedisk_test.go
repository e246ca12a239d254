package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/taglift/taglift/store/internal/disk"
)

// fakeSector is small, so that most frames can tear.
const fakeSector = 32

// crash is the panic with which a fakeDisk stops the process that is using it.
type crash struct{}

type health int

const (
	healthy health = iota
	flaky          // any change may fail
	full
	readOnly
)

// fakeDisk is a disk.Folder behind a page cache. Whatever is not synced reaches
// the disk in any order, in part, or never.
type fakeDisk struct {
	*rand.Rand
	cached, durable map[string]*fakeFile
	facts           map[string][]byte // see fakeDB

	health   health
	capacity int // while it is full
	fuse     int // changes until the crash; 0 for none
	onRemove func(name string)

	// Fsyncs are told apart by the line that calls them. One may be ignored.
	fsyncs  map[string]bool
	ignored string
}

func newFakeDisk(r *rand.Rand) *fakeDisk {
	return &fakeDisk{Rand: r, cached: map[string]*fakeFile{}, durable: map[string]*fakeFile{}, facts: map[string][]byte{}, fsyncs: map[string]bool{}}
}

func (d *fakeDisk) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *fakeDisk) burnFuse() {
	if d.fuse--; d.fuse == 0 {
		panic(crash{})
	}
}

// change is called before anything is changed, and may refuse that.
func (d *fakeDisk) change() error {
	switch d.burnFuse(); {
	case d.health == readOnly:
		return syscall.EROFS
	case d.health == flaky && d.oneIn(4):
		return syscall.EIO
	}
	return nil
}

func (d *fakeDisk) used() (n int) {
	for _, f := range d.cached {
		n += len(f.cache)
	}
	return n
}

func (d *fakeDisk) isFull() bool { return d.health == full && d.used() >= d.capacity }

func (d *fakeDisk) ignoresFsync(of string) bool {
	_, file, line, _ := runtime.Caller(2)
	place := fmt.Sprintf("%s at %s:%d", of, filepath.Base(file), line)
	d.fsyncs[place] = true
	return place == d.ignored
}

func (d *fakeDisk) List() (map[string]int64, error) {
	sizes := map[string]int64{}
	for name, f := range d.cached {
		sizes[name] = int64(len(f.cache))
	}
	return sizes, nil
}

func (d *fakeDisk) Create(name string) (disk.File, error) {
	switch err := d.change(); {
	case err != nil:
		return nil, err
	case d.cached[name] != nil:
		return nil, fs.ErrExist
	case d.isFull() && d.oneIn(2):
		return nil, syscall.ENOSPC
	}
	d.cached[name] = &fakeFile{disk: d}
	return d.cached[name], nil
}

func (d *fakeDisk) Open(name string) (disk.File, error) {
	if d.cached[name] == nil {
		return nil, fs.ErrNotExist
	}
	return d.cached[name], nil
}

func (d *fakeDisk) Remove(name string) error {
	err := d.change()
	if err == nil {
		d.onRemove(name)
		delete(d.cached, name)
	}
	return err
}

func (d *fakeDisk) Sync() error {
	if d.ignoresFsync("folder") {
		return nil
	}
	err := d.change()
	if err == nil {
		d.durable = maps.Clone(d.cached)
	}
	return err
}

// cutPower decides for each name and each sector whether it got to the disk.
func (d *fakeDisk) cutPower() {
	either := maps.Clone(d.durable)
	maps.Copy(either, d.cached)
	survivors := map[string]*fakeFile{}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		f := either[name]
		if d.cached[name] == d.durable[name] || d.oneIn(2) {
			survivors[name] = f
		}
		f.writeBack([]float64{0, 0.5, 0.9, 1}[d.IntN(4)])
		f.cache, f.dirtyFrom = bytes.Clone(f.stored), len(f.stored)
	}
	d.cached, d.durable = survivors, maps.Clone(survivors)
}

type fakeFile struct {
	disk          *fakeDisk
	cache, stored []byte
	dirtyFrom     int // the cache's bytes from here on wait to be written
	failed        bool
}

func (f *fakeFile) Close() error { return nil }

func (f *fakeFile) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(f.cache).ReadAt(p, at)
}

func (f *fakeFile) Write(p []byte) (int, error) {
	if f.failed {
		panic(violation{errors.New("appended to a file that has failed")})
	}
	// Half is written first, so that a failure or a crash can fall in between.
	written := 0
	for _, half := range [][]byte{p[:len(p)/2], p[len(p)/2:]} {
		err := f.disk.change()
		if err == nil && f.disk.isFull() {
			err = syscall.ENOSPC
		}
		if f.failed = err != nil; f.failed {
			return written, err
		}
		f.cache, written = append(f.cache, half...), written+len(half)
	}
	return written, nil
}

// Sync fails as Linux does: the pages count as clean and stay readable, although
// some never reach the disk, and the next Sync succeeds.
func (f *fakeFile) Sync() error {
	if f.disk.ignoresFsync("file") {
		return nil
	}
	err := f.disk.change()
	if err == nil {
		f.writeBack(1)
	} else if f.failed = true; f.disk.health == flaky {
		f.writeBack(0.5)
	}
	return err
}

// writeBack stores each dirty sector with a probability, and calls them all clean.
// The file's length may get there without its content.
func (f *fakeFile) writeBack(p float64) {
	size := len(f.cache)
	if p < 1 && f.disk.oneIn(2) {
		size = len(f.stored) + f.disk.IntN(size-len(f.stored)+1)
	}
	for filler := byte(f.disk.IntN(2) * 0xF7); len(f.stored) < size; {
		f.stored = append(f.stored, filler)
	}
	for at := f.dirtyFrom; at < size; at += fakeSector - at%fakeSector {
		if f.disk.Float64() < p {
			copy(f.stored[at:min(at+fakeSector-at%fakeSector, size)], f.cache[at:])
		}
	}
	f.dirtyFrom = len(f.cache)
}

func (f *fakeFile) DropCache() {
	clear(f.cache[:f.dirtyFrom])
	copy(f.cache[:f.dirtyFrom], f.stored)
}

// fakeDB is a state.DB on a fakeDisk. As in bbolt, a Save happens whole or not at
// all, whatever it returns.
type fakeDB struct {
	disk    *fakeDisk
	damaged bool // so that Load loses some keys for good
}

func (db fakeDB) Load() (map[string][]byte, error) {
	if !db.damaged {
		return maps.Clone(db.disk.facts), nil
	}
	for _, key := range slices.Sorted(maps.Keys(db.disk.facts)) {
		if db.disk.oneIn(2) {
			delete(db.disk.facts, key)
		}
	}
	return maps.Clone(db.disk.facts), errors.New("damaged")
}

func (db fakeDB) Save(changes map[string][]byte) error {
	if err := db.disk.change(); err != nil {
		return err
	}
	if db.disk.isFull() {
		return syscall.ENOSPC
	}
	for key, value := range changes {
		if db.disk.facts[key] = bytes.Clone(value); value == nil {
			delete(db.disk.facts, key)
		}
	}
	return db.disk.change()
}

func (fakeDB) Close() error { return nil }
