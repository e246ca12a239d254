package store

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/taglift/taglift/store/internal/disk"
)

// How MaxSize is shared out. What is left over covers the commits that are
// under way when a share runs out.
func (l Limits) sourceRoom() int64     { return l.MaxSize/100*92 - l.deadLetterRoom() }
func (l Limits) reservedRoom() int64   { return l.MaxSize/100*96 - l.deadLetterRoom() }
func (l Limits) deadLetterRoom() int64 { return min(l.MaxSize/20, 64<<20) }

// setAsideSize is the most that is kept of one damaged place.
func (l Limits) setAsideSize() int64 { return min(l.MaxSize/128/maxSetAsideFiles, 256<<10) }

// groupSize is the estimated size at which a commit does not wait for its time.
func (l Limits) groupSize() int64 { return min(l.MaxSize/64, 2<<20) }

// segmentSize is where a segment ends. Space is freed a segment at a time, and
// a start or a seek reads one, so they are small.
func (l Limits) segmentSize(log *Log) int64 {
	if log.name == DeadLetters {
		return l.deadLetterRoom() / 8
	}
	return min(l.MaxSize/32, 32<<20)
}

// used returns the size of the segments, except the dead letters'.
func (s *Store) used() (bytes int64) {
	for _, l := range s.logs {
		if l.name != DeadLetters {
			bytes += l.size
		}
	}
	return bytes
}

func (s *Store) isFull() bool { return s.used() >= s.limits.sourceRoom() }

// claim is how much it would cost to delete a segment.
type claim int

const (
	unclaimed claim = iota // every cursor has passed it
	wanted                 // a cursor that does not hold has not
	held                   // a cursor that holds has not
	pinned                 // and the log is to block, whatever the store's policy
)

// WhenFull is what becomes of a log's undelivered messages in a full store.
type WhenFull int

// The policies.
const (
	AsTheStore WhenFull = iota // as Limits.DropOldest says
	Block                      // they are kept, and the sources wait
	DropOldest                 // they go before those of the other logs
)

// SetWhenFull gives the log a policy of its own, until the store is closed.
func (l *Log) SetWhenFull(policy WhenFull) {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.whenFull = policy
	signal(l.store.moved)
}

func (l *Log) claimOn(i int) claim {
	strongest := unclaimed
	for _, c := range l.cursors {
		if c.offset < l.endOf(i) && l.segments[i].Base < l.endOf(i) {
			if c.hold && l.whenFull == Block {
				return pinned
			} else if c.hold && l.whenFull == AsTheStore {
				return held
			}
			strongest = wanted
		}
	}
	return strongest
}

// reclaim deletes segments until there is room, and then says whether sources
// are blocked.
func (s *Store) reclaim() {
	for s.check(s.deadLettersOverflow) {
		if !s.removeOldest(s.Log(DeadLetters), held) {
			break
		}
	}
	for s.check(s.isFull) {
		if !s.evict() {
			break
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setBlockage(s.isFull(), s.writer.failure)
}

func (s *Store) check(condition func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return condition()
}

// evict deletes the oldest of the least claimed segments, if the policy allows.
func (s *Store) evict() bool {
	s.mu.Lock()
	var victim *Log
	least := held
	for _, l := range s.logs {
		if l.name == DeadLetters || len(l.segments) == 0 {
			continue
		}
		if c := l.claimOn(0); victim == nil || c < least || c == least && l.segments[0].Sequence < victim.segments[0].Sequence {
			victim, least = l, c
		}
	}
	allowed := victim != nil && (least < held || least == held && s.limits.DropOldest)
	s.mu.Unlock()
	if !allowed || !s.removeOldest(victim, least) {
		return false
	}
	if least != unclaimed {
		if victim.drops++; victim.drops&(victim.drops-1) == 0 { // Ever more rarely.
			s.log.Warn("the store is full; dropped its oldest undelivered messages", "stream", victim.name, "segments_so_far", victim.drops)
		}
	}
	return true
}

// removeOldest deletes a log's first segment, which may be the one in use, unless
// a cursor has meanwhile laid a stronger claim to it than the given one.
func (s *Store) removeOldest(l *Log, limit claim) bool {
	if s.writer.unsettled {
		return false // It may hold messages that no cursor has been shown.
	}
	// Cursors are saved first, so that a crash does not make what was delivered
	// look dropped. So is the last deletion, as a power cut that undid only that
	// one would leave a hole. A full disk may refuse, and needs the room anyway.
	_ = s.Save()
	if err := s.folder.Sync(); err != nil && !disk.IsFull(err) {
		return false
	}
	if len(l.segments) == 1 {
		l.seal()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.claimOn(0) > limit {
		return false
	}
	oldest := l.segments[0]
	if err := s.folder.Remove(oldest.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	l.segments, l.size = slices.Delete(l.segments, 0, 1), l.size-oldest.size
	if l.name == DeadLetters {
		s.forgetRemovals()
	}
	s.broadcast()
	return true
}

// blockage is why sources cannot append.
type blockage struct {
	full    bool
	failure error // of the last write
	since   time.Time
}

func (b blockage) reason() string {
	switch {
	case b.failure != nil:
		return "the store cannot be written: " + b.failure.Error()
	case b.full:
		return "the store is full"
	}
	return ""
}

func (s *Store) setBlockage(full bool, failure error) {
	was := s.blockage
	s.blockage.full, s.blockage.failure = full, failure
	switch reason := s.blockage.reason(); {
	case was.reason() == "" && reason != "":
		s.blockage.since = time.Now()
		s.log.Error("sources are blocked", "reason", reason)
	case was.reason() != "" && reason == "":
		s.totals.BlockedTime += time.Since(was.since)
		s.log.Info("sources are no longer blocked", "after", time.Since(was.since).Round(time.Millisecond))
		if s.unblocked != nil {
			s.unblocked(was.since, time.Now(), was.reason())
		}
	}
	if was.full != full || was.failure != nil && failure == nil {
		s.broadcast()
	}
}
