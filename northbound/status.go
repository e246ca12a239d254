package northbound

import (
	"cmp"
	"errors"
	"time"
)

// Status is how a sink is doing.
type Status struct {
	Up bool `json:"up"`
	// Paused says that the sink is down until a person mends what Error names.
	Paused bool      `json:"paused"`
	Since  time.Time `json:"since"`
	// Error says why the sink is down, or what holds it up although it is up.
	Error   string           `json:"error,omitempty"`
	Streams map[string]Books `json:"streams"`

	// Contexts counts the context messages accepted, Resends the records that
	// were offered again, and Bytes all that was offered, since the forwarder started.
	Contexts uint64 `json:"contexts"`
	Resends  uint64 `json:"resends"`
	Bytes    uint64 `json:"bytes"`
	// Oldest is when the oldest waiting message was received, or zero.
	Oldest time.Time `json:"oldest,omitzero"`
}

// Books account for each message of a stream: Stored is the sum of the rest.
type Books struct {
	Stored       uint64 `json:"stored"`
	Delivered    uint64 `json:"delivered"`
	Waiting      uint64 `json:"waiting"`
	DeadLettered uint64 `json:"dead_lettered"`
	Dropped      uint64 `json:"dropped"`
	Skipped      uint64 `json:"skipped"`
	Damaged      uint64 `json:"damaged"`
}

// Status returns a copy of the sink's status. It may read from the feeds.
func (f *Forwarder) Status() Status {
	streams := make(map[string]Books, len(f.accounts))
	var oldest time.Time
	var trouble error
	for _, a := range f.accounts {
		books, waiting, err := a.report()
		streams[a.feed.Name()], trouble = books, cmp.Or(trouble, err)
		if !waiting.IsZero() && (oldest.IsZero() || waiting.Before(oldest)) {
			oldest = waiting
		}
	}
	// The counters are read last, so that they cover all that the books show.
	f.mu.Lock()
	status := f.status
	f.mu.Unlock()
	status.Streams, status.Oldest = streams, oldest
	if status.Error == "" && trouble != nil {
		status.Error = trouble.Error()
	}
	return status
}

func (f *Forwarder) update(change func(*Status)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.status)
}

// up shows the sink as up. delay is why the broker asks for patience, or nil.
func (f *Forwarder) up(delay error) {
	f.update(func(s *Status) {
		if !s.Up {
			s.Up, s.Paused, s.Since = true, false, time.Now()
			f.log.Info("sink is up")
		}
		if delay == nil {
			s.Error = ""
		} else if s.Error != delay.Error() {
			s.Error = delay.Error()
			f.log.Warn("sink is held up; retrying", "error", delay)
		}
	})
}

func (f *Forwarder) down(err error) {
	_, paused := errors.AsType[*ConfigError](err)
	f.update(func(s *Status) {
		if s.Up || s.Paused != paused {
			s.Up, s.Paused, s.Since, s.Error = false, paused, time.Now(), ""
		}
		if s.Error == err.Error() {
			return
		}
		if s.Error = err.Error(); paused {
			f.log.Error("sink is paused until this is mended; its data is kept", "error", err)
		} else {
			f.log.Warn("sink is down; retrying", "error", err)
		}
	})
}
