// Package store keeps messages on disk until every sink has them.
//
// Each stream is an append-only Log of segment files. One goroutine commits all
// of them in groups, and nothing is acknowledged or read before the fsync that
// covers it. docs/store-format.md describes the files.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/internal/fsutil"
	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/segment"
	"github.com/taglift/taglift/store/internal/state"
)

// Defaults and bounds of Limits.
const (
	DefaultCommitEvery = 200 * time.Millisecond
	MinSize            = 1 << 20
)

// logFolder holds the segments, within the store's folder.
const logFolder = "log"

// ErrClosed is returned by a store that has been closed.
var ErrClosed = errors.New("the store is closed")

// Options say where a store is and how it behaves.
type Options struct {
	Dir  string
	Site string // for the IDs of new messages
	Limits
	Log *slog.Logger
	// Unblocked, if set, is told of each time for which sources were blocked,
	// once it is over. It must not block, or call the store.
	Unblocked func(from, to time.Time, reason string)
}

// Limits are the options that can change while a store is open.
type Limits struct {
	// MaxSize caps the segments, in bytes. 0 is 80% of the room on the disk.
	MaxSize int64
	// DropOldest makes a full store delete what is not yet delivered, instead
	// of blocking the sources.
	DropOldest bool
	// CommitEvery is the longest that a message waits for its fsync.
	CommitEvery time.Duration
}

// Store is a folder of logs. It is safe for concurrent use.
type Store struct {
	site      string
	epoch     uint64
	folder    disk.Folder
	pool      segment.Pool
	log       *slog.Logger
	unblocked func(from, to time.Time, reason string)
	lock      io.Closer
	diskRoom  int64 // free or ours, when the store was opened
	inspected bool  // another process may be deleting its segments

	due     *time.Timer   // runs from the first pending append
	urgent  chan struct{} // asks for a commit
	moved   chan struct{} // tells a full store that a cursor has moved
	stop    context.CancelFunc
	stopped chan struct{}
	writer  writer

	inMemory sync.Map // a *Store for each stream that is kept there

	saving sync.Mutex // orders the calls to db
	db     state.DB   // nil once it is closed

	mu       sync.Mutex
	limits   Limits
	logs     map[string]*Log
	sequence uint64 // of the newest segment
	setAside int    // files of damaged bytes
	facts    facts
	amnesia  bool // until Start: cursors may have been lost
	pending  pending
	changed  chan struct{} // closed when WaitForRoom should look again
	closed   bool
	blockage blockage
	totals   Totals
	turned   time.Time // when the writer last went round its loop
}

// Open locks a store's folder, making it if need be, and recovers what is
// there. Give each reader its Cursor, and then call Start.
func Open(o Options) (*Store, error) {
	if err := fsutil.MkdirAll(o.Dir); err != nil {
		return nil, err
	}
	lock, err := disk.Lock(o.Dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Dir, err)
	}
	free, err := disk.Free(o.Dir)
	var s *Store
	if err == nil {
		s, err = open(o, disk.Dir(filepath.Join(o.Dir, logFolder)), &state.File{Path: filepath.Join(o.Dir, "cursors.db")}, free)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	s.lock = lock
	return s, nil
}

func open(o Options, folder disk.Folder, db state.DB, free int64) (*Store, error) {
	s := newStore(folder, o.Log)
	s.site, s.db, s.unblocked = o.Site, db, o.Unblocked
	if err := s.recover(); err != nil {
		return nil, err
	}
	s.diskRoom = free
	for _, l := range s.logs {
		s.diskRoom += l.size
	}
	s.SetLimits(o.Limits)
	return s, nil
}

func newStore(folder disk.Folder, log *slog.Logger) *Store {
	s := &Store{
		epoch:   rand.Uint64(),
		folder:  folder,
		log:     cmp.Or(log, slog.New(slog.DiscardHandler)),
		due:     time.NewTimer(time.Hour),
		urgent:  make(chan struct{}, 1),
		moved:   make(chan struct{}, 1),
		logs:    map[string]*Log{},
		changed: make(chan struct{}),
		facts:   facts{values: map[string][]byte{}, unsaved: map[string][]byte{}},
	}
	s.due.Stop()
	return s
}

// SetLimits changes the limits.
func (s *Store) SetLimits(l Limits) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.MaxSize = max(cmp.Or(l.MaxSize, s.diskRoom/10*8), MinSize)
	l.CommitEvery = cmp.Or(l.CommitEvery, DefaultCommitEvery)
	s.limits = l
	s.broadcast()
	signal(s.moved)
}

// Start begins to commit, and to delete what no cursor holds when space is needed.
func (s *Store) Start() {
	ctx, stop := context.WithCancel(context.Background())
	s.stop, s.stopped = stop, make(chan struct{})
	s.mu.Lock()
	s.amnesia = false
	s.mu.Unlock()
	s.reclaim()
	go func() {
		defer close(s.stopped)
		s.run(ctx)
	}()
}

// Close commits what is pending, saves the cursors and unlocks the folder.
func (s *Store) Close() (err error) {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	s.broadcast()
	s.mu.Unlock()
	if wasClosed {
		return nil
	}
	if s.stop != nil {
		s.stop()
		<-s.stopped
	}
	if !s.pending.isEmpty() || !s.writer.queue.isEmpty() {
		s.commit()
		err = s.writer.failure
	}
	for _, l := range s.allLogs() {
		l.seal()
	}
	err = errors.Join(err, s.Save())
	s.saving.Lock()
	defer s.saving.Unlock()
	err, s.db = errors.Join(err, s.db.Close()), nil
	if s.lock != nil {
		s.lock.Close()
	}
	return err
}

// Log returns a stream's log, which is empty if the stream is new. A name has
// only ASCII letters, digits, "-" and "_".
func (s *Store) Log(stream string) *Log {
	if own, ok := s.inMemory.Load(stream); ok {
		return own.(*Store).Log(stream)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logOf(stream)
}

func (s *Store) logOf(stream string) *Log {
	l := s.logs[stream]
	if l == nil {
		l = &Log{store: s, name: stream, cursors: map[string]*Cursor{}, grown: make(chan struct{})}
		s.logs[stream] = l
	}
	return l
}

// Streams returns the names of the streams that have been written or asked for.
func (s *Store) Streams() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.logs))
}

func (s *Store) allLogs() (logs []*Log) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.logs)) {
		logs = append(logs, s.logs[name])
	}
	return logs
}

// broadcast wakes each WaitForRoom. The caller holds mu.
func (s *Store) broadcast() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
