package southbound

import (
	"context"
	"time"

	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/tag"
)

// Event is one thing that a source received: a payload, a notification or a
// poll. It becomes one RDF Message. Its slices are only borrowed, but strings
// in them may be kept.
type Event struct {
	Readings []tag.Reading
	// Quads is set instead of Readings by a source that reads RDF.
	Quads []rdf.Quad
	// Empty says that the event is an RDF Message with no statement. Without it,
	// an event with no readings and no quads holds nothing, and only has its Ack.
	Empty bool
	// Topic and Payload are what the readings were decoded from. Only a probe
	// sets them, for a person to look at; see Setup.Probe.
	Topic   string
	Payload []byte
	// Properties came with the payload, for rules and templates to use. Names
	// are made of lower-case letters, digits and "_".
	Properties []tag.Property
	// Redelivered says that the event may have been delivered before.
	Redelivered bool
	// Retained says that it is a last known value of unknown age.
	Retained bool
	// Current says that these are the device's present values, as in a birth or
	// a first read, and so may have been delivered before. Such a copy is stored
	// only for a tag that was marked Stale, to show that the value holds again.
	Current bool
	// Ack, if set, is called once the event and all before it are on disk, even
	// if it held nothing. It is called from another goroutine, perhaps after
	// Run has returned, and must not block.
	Ack func()
}

// Reject is a payload that cannot be read. It is kept as a dead letter.
type Reject struct {
	Address string // such as the topic
	Payload []byte // borrowed
	// Truncated says that Payload is only the start of one that was too large.
	Truncated bool
	Reason    error
	// Ack is as in Event, and keeps its order among the events' calls.
	Ack func()
}

// Gap is a time for which values may be missing.
type Gap struct {
	From, To time.Time
	// Scope is the address, node or device concerned, or "" for the source.
	Scope  string
	Reason string
}

// Destination takes what one source yields. The gateway's is the mapping and
// the store. Calls may come from several goroutines, and block while the store
// is full; they fail only when ctx ends.
type Destination interface {
	// Emit stores an event. One that holds nothing never blocks.
	Emit(ctx context.Context, e Event) error
	// Reject stores a dead letter.
	Reject(ctx context.Context, r Reject) error
	// Gap stores a message that tells consumers of a gap.
	Gap(ctx context.Context, g Gap) error
	// Stale stores a Stale reading, as of a time, for each tag whose address
	// matches and that has had a current value since it was last marked.
	Stale(ctx context.Context, at time.Time, match func(address string) bool) error
	// Flush asks for a commit now, because waiting for the next one would stall
	// the source. It does not block. Commits wear flash, so use it sparingly.
	Flush()
}
