package northbound

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/taglift/taglift/message"
)

// Sink writes to one broker. It neither retries nor reconnects: the forwarder
// calls Open, then Send any number of times, then Close, and starts over after
// a failure. Calls never overlap. Each must return soon after its ctx ends.
type Sink interface {
	// Open connects, logs in, and checks all it can without sending a record.
	// ctx bounds the call, not the connection. An error that only a person can
	// mend should be a *ConfigError. After an error, Close is not called.
	Open(ctx context.Context) (Traits, error)
	// Send offers records in order, and returns an outcome for each. It keeps
	// that order among records with the same Key: as far as the broker allows,
	// none is accepted after one that failed. It must not change the records,
	// and must copy a Body that it keeps after accepting it.
	Send(ctx context.Context, records []Record) []Outcome
	// Close leaves no goroutine or connection behind, even on a dead link.
	Close() error
}

// Connector makes the sinks of one type.
type Connector struct {
	// Type is the value of `type` that selects it in the configuration.
	Type string
	// New checks a sink's options, and reports all that is wrong through them;
	// the result is then discarded. It may read the files that the options
	// name, but it writes nothing and does not use the network.
	New func(Setup) Sink
}

// Setup is what a Sink is made from.
type Setup struct {
	Name     string // the sink's name in the configuration
	Site     string // the site's ID
	Options  Options
	Settings Settings // already checked
	Log      *slog.Logger
}

// Options is a connector's part of the configuration file. The methods are
// described at config.Section.
type Options interface {
	Decode(into any)
	Has(key string) bool
	Errorf(key, format string, args ...any)
	Path(path string) string
}

// Traits say what records an open sink wants.
type Traits struct {
	// MaxRecord bounds Record.Size, or is 0 if no limit is known. It is the
	// broker's limit less whatever the sink adds, such as the names of headers.
	// A larger record that cannot be split is offered all the same, for the sink
	// or the broker to refuse as a BadMessage.
	MaxRecord int
	// Key makes each record's Key. If it is nil, they are all empty.
	Key *Key
	// LogEntries is for a sink that joins records into an RDF Message Log of
	// its own. Each Body is then the message with its ID and its delimiter,
	// to follow message.Renderer.StartLog. A batch is a whole log
	// whatever this says.
	LogEntries bool
	// TagGraphs is for a sink that replaces a tag's context when it changes. In a
	// context, each tag's statements are then in a graph named by the tag's IRI.
	TagGraphs bool
	// Encode is for a sink that takes messages factored, and not as RDF. It makes a
	// record's Body from its messages, which it must not keep. No context is sent.
	Encode func([]*message.Message) []byte
}

// Record is one broker message: an RDF Message, a part of one, a context, or a
// batch of those.
type Record struct {
	// ID is the same each time that the record is sent.
	ID string
	// Occasion is set where a broker may have seen the ID and must take the
	// record anyway, as when an edit is undone. A sink whose broker discards
	// repeated IDs appends it to the ID.
	Occasion string
	// Key is the subject, routing key or partition key.
	Key             string
	ContentType     string
	ContentEncoding string // "", "gzip" or "zstd"
	// First and Last are the IDs of a batch's first and last stored message.
	First, Last string
	// Manifest says which stored messages the record holds, where ID does not.
	// Only a Resumer needs to keep it.
	Manifest string
	// Profile is the URL of the stream's description, if it has one. A sink
	// whose broker has headers sends it as HeaderProfile.
	Profile string
	Body    []byte
}

// The names of the headers for a Record's fields, where a broker has no place
// of its own for them.
const (
	HeaderFirst    = "Taglift-First-Id"
	HeaderLast     = "Taglift-Last-Id"
	HeaderManifest = "Taglift-Manifest"
	HeaderProfile  = "Taglift-Profile"
)

// Size is the length of all the record's fields together.
func (r *Record) Size() int {
	return len(r.ID) + len(r.Occasion) + len(r.Key) + len(r.ContentType) + len(r.ContentEncoding) +
		len(r.First) + len(r.Last) + len(r.Manifest) + len(r.Profile) + len(r.Body)
}

// Verdict is how an attempt to send a record ended.
type Verdict uint8

// The verdicts. After Unknown or BadConfig the sink is closed and opened again,
// and the record is sent alone at first.
const (
	Unknown    Verdict = iota // the link failed, and the broker may or may not have it
	Accepted                  // the broker has taken responsibility for it
	Retry                     // the broker does not have it, and the link is in order
	BadMessage                // the broker will never take this record, but takes others
	BadConfig                 // the broker takes nothing until a person mends something
)

// Outcome is a verdict with its cause. Retry with no Err is for a record that
// was held back to keep the order, and is sent again without a pause.
type Outcome struct {
	Verdict Verdict
	Err     error
}

// ErrTooLarge in the Err of a BadMessage has the record split if it can be.
var ErrTooLarge = errors.New("too large for the broker")

// ErrNeedsContext in the Err of a Retry says that the destination has been
// replaced by an empty one. Each tag's context then goes ahead of it again.
var ErrNeedsContext = errors.New("the destination lacks the context")

// ConfigError is a failure of Open that only a person can mend, such as a
// refused login. The sink is shown as paused, and is still tried now and then.
type ConfigError struct{ Err error }

func (e *ConfigError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *ConfigError) Unwrap() error { return e.Err }

// Prober is a Sink whose Open makes or takes something, such as a stream or a
// file, and so is not the way to try settings beside a running gateway.
type Prober interface {
	// Probe checks what it can without changing anything, and says in a few
	// words what it found. It is called in place of Open and Close.
	Probe(ctx context.Context) (found string, err error)
}

// Watcher is a Sink whose link can fail while there is nothing to send.
type Watcher interface {
	// Watch returns an error when the link is lost, or nil when ctx ends. It is
	// called whenever the open sink is idle, which may be many times a second.
	Watch(ctx context.Context) error
}

// Resumer is a Sink that can read back what its broker holds, so that records
// whose outcome was lost with a link or in a crash are not sent twice. Its
// methods are called while it is open.
type Resumer interface {
	// Bookmark returns a short text for a place in the broker's log that is
	// after all it held at Open and has accepted since.
	Bookmark() string
	// ReadBack reports, in order, the records after a bookmark that this sink
	// may have sent for a stream; those of other writers do no harm. If the
	// bookmark is empty or of no use, it starts from when the oldest message in
	// doubt was received. ctx has no deadline, so it must notice a dead link.
	ReadBack(ctx context.Context, stream, bookmark string, received time.Time, found func(Held)) error
}

// Held is a record that a broker holds.
type Held struct {
	ID       string // with the Occasion appended
	Manifest string
	Bookmark string // the place just after it
}
