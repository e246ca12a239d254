package store

import (
	"errors"
	"fmt"
	"io"

	"github.com/taglift/taglift/store/internal/disk"
)

// Damaged bytes are copied to files of their own, so that
// they outlive their segment and can be looked at.
const (
	damagedSuffix    = ".damaged"
	maxSetAsideFiles = 16
)

// Damage is a place in a segment from which messages cannot be read.
type Damage struct {
	Stream, Segment string
	At, Bytes       int64  // the place in the file
	First, Messages uint64 // the offsets that are lost
	Cause           string
}

// String names the place, the cause and what is lost.
func (d Damage) String() string {
	if d.Messages == 0 {
		return fmt.Sprintf("%s: byte %d: %s; no message is lost by that", d.Segment, d.At, d.Cause)
	}
	return fmt.Sprintf("%s: byte %d: %s; %d messages from offset %d cannot be read", d.Segment, d.At, d.Cause, d.Messages, d.First)
}

func (s *Store) setDamageAside(d Damage) {
	s.log.Error("the store is damaged; going on after the damage", "stream", d.Stream, "damage", d.String())
	s.mu.Lock()
	d.Bytes = min(d.Bytes, s.limits.setAsideSize())
	hasRoom := s.setAside < maxSetAsideFiles
	s.mu.Unlock()
	// Copying fails if another reader came first, or on a disk that is too broken.
	if d.Bytes > 0 && hasRoom && s.copyAside(d) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.setAside++
	}
}

func (s *Store) copyAside(d Damage) error {
	from, err := s.folder.Open(d.Segment)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := s.folder.Create(fmt.Sprintf("%s.%d%s", d.Segment, d.At, damagedSuffix))
	if err != nil {
		return err
	}
	_, err = io.Copy(to, io.NewSectionReader(disk.SkipBadSectors{File: from}, d.At, d.Bytes))
	return errors.Join(err, to.Close())
}

// Verify reads the whole log, reports each damaged place, and returns the
// number of messages that can be read.
func (l *Log) Verify(damaged func(Damage)) (messages uint64, err error) {
	r := l.Read(l.First())
	defer r.Close()
	r.onDamage = damaged
	for end, _ := l.End(); r.offset < end; {
		batch, err := r.insist()
		if err != nil {
			return messages, err
		}
		messages += uint64(len(batch.Messages))
	}
	return messages, nil
}
