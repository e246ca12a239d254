// Package southbound is the contract between the gateway and the readers of
// plant protocols, and the one supervisor that runs them.
package southbound

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/tag"
)

// Source reads one connection to a plant. It never writes a process value.
type Source interface {
	// Run connects, calls out.Up, and delivers until ctx ends or the link
	// fails. It leaves no goroutine or connection behind. It does not retry:
	// the supervisor calls it again, never twice at once, so a Source may keep
	// what it needs to resume. An error should be a *Fault.
	Run(ctx context.Context, out *Output) error
}

// ErrFinished is what Run returns when its input has ended for good, as a pipe
// does. The source is not run again.
var ErrFinished = errors.New("the input has ended")

// Connector makes the sources of one type.
type Connector struct {
	// Type is the value of `type` that selects it in the configuration.
	Type string
	// New checks a source's options and tags, and reports all that is wrong
	// through them; the result is then discarded. It may read the files that
	// the options name, but it writes nothing and does not use the network.
	New func(Setup) Source
	// Listens says that the source takes whatever arrives, and only checks its
	// Tags. It then runs on undisturbed when they are edited.
	Listens bool
	// Datasource is the key that the DATASOURCE of a CREATE STREAM fills, such as
	// "topics". Set it if the options embed payload.Options, and the type can then
	// be a statement's TYPE.
	Datasource string
}

// Setup is what a Source is made from.
type Setup struct {
	Name    string // the source's name in the configuration
	Site    string // the site's ID
	Options Options
	// Tags are the source's rows of the tag table, completed by the rules.
	Tags []Tag
	// Describe returns what the rules say of an address that is not in Tags.
	// meta may be nil. It is safe to call from any goroutine.
	Describe func(address string, meta *tag.Meta) Tag
	// Dir is a folder for what must outlive a restart, such as keys. Sources of
	// one type share it. It may not exist yet, and its disk may be full. It is ""
	// in `gateway pipe`, which keeps nothing.
	Dir string
	// Probe is set when the source only runs to be looked at, perhaps beside a
	// running gateway. It must then take over no session, consume nothing that
	// waits for the gateway, and announce nothing.
	Probe bool
	Log   *slog.Logger
	// Read, if set, returns a text file of at most limit bytes that the options
	// name, during New. It sees changes that are not saved yet, and a reload
	// restarts the source if the text has changed.
	Read func(path string, limit int64) (string, error)
	// Declare, if set, is how package payload says what columns the payloads have.
	Declare func(ddl.Shape)
}

// Options is a connector's part of the configuration file. The methods are
// described at config.Section.
type Options interface {
	Decode(into any)
	Has(key string) bool
	Errorf(key, format string, args ...any)
	Path(path string) string
}

// Tag is a value that a source is asked to read. Scaling, deadbands and names
// are not the source's concern.
type Tag struct {
	Address string
	Member  string
	// Datatype is "", bool, int8, int16, int32, int64, uint8, uint16, uint32,
	// uint64, float32, float64 or string.
	Datatype  string
	Length    int           // of a string, in registers; 0 if not given
	ByteOrder string        // "", ABCD, CDAB, BADC or DCBA
	Every     time.Duration // 0 for the source's own rate
	// Errorf reports an error at the tag's line of the table, during New.
	Errorf func(format string, args ...any)
}

// Browser is a Source that can ask its peer what there is. Other sources are
// browsed by listening to them.
type Browser interface {
	// Browse connects and lists what is at or below from, with live values.
	// The form of from is the protocol's, and "" is a sensible default.
	Browse(ctx context.Context, from string, found func(Found)) error
}

// Lister is a Browser whose peer keeps a tree, which can be opened level by level.
type Lister interface {
	// List is like Browse, for what is directly below from. It reports folders too.
	List(ctx context.Context, from string, found func(Found)) error
}

// Interpreter is a Source whose peer holds raw words, and does not say what they mean.
type Interpreter interface {
	// Interpret reads a range of addresses. For each that the peer answers, it
	// reports every way to read a number from there, as the Tag that would.
	Interpret(ctx context.Context, from string, found func(Tag, tag.Value)) error
}

// Found is something that a Browser came upon.
type Found struct {
	tag.Reading
	// Folder says that it has no value, and is only an Address to list from.
	Folder bool
	// Note is whatever else helps to recognise it, such as its raw words.
	Note string
}

// Rereader is a Source whose payloads stand on their own, so that a dead letter
// can be tried again once the options are mended.
type Rereader interface {
	// Reread reads what a Reject held. It may be called while Run is running.
	Reread(address string, payload []byte) ([]Event, error)
}

// Truster is a Source that keeps a list of the servers it trusts. Its methods
// work offline, and beside a running gateway.
type Truster interface {
	// Certificates lists the gateway's own certificate, the trusted ones, and
	// those that were refused and wait for approval.
	Certificates() ([]Certificate, error)
	// Trust approves a listed certificate, or withdraws the approval.
	Trust(fingerprint string, trusted bool) error
}

// Certificate is an entry in a Truster's list.
type Certificate struct {
	State       string // "own", "trusted" or "pending"
	Fingerprint string // SHA-256, in lower-case hexadecimal
	Subject     string
	Expires     time.Time
	File        string
	DER         []byte
}

// Step is a stage on the way to a source's first value.
type Step string

// The steps, in order.
const (
	StepNetwork     Step = "network"
	StepCertificate Step = "certificate"
	StepLogin       Step = "login"
	StepFirstValue  Step = "first value"
)

// Fault is an error that says which step failed, and what to do about it.
type Fault struct {
	Step   Step
	Err    error
	Remedy string
	// Fingerprint names the certificate in a Truster's list that one side does
	// not trust, where that is the cause.
	Fingerprint string
}

func (f *Fault) Error() string { return string(f.Step) + ": " + f.Err.Error() }

// Unwrap returns the cause.
func (f *Fault) Unwrap() error { return f.Err }
