package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taglift/taglift/config"
	"github.com/taglift/taglift/mapping"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/tag"
)

// maxProblems bounds the tags of one source whose problems are shown.
const maxProblems = 1000

// intake is a source's southbound.Destination: it lifts what the source yields,
// and appends it to the source's stream.
type intake struct {
	gateway *Gateway
	name    string
	store   *store.Store
	stream  *store.Log
	log     *slog.Logger

	messages, gaps, rejects atomic.Uint64

	// mu is held from lifting to appending, which do not block. So a reading
	// that the lifter has taken note of is always stored, and in that order.
	mu         sync.Mutex
	lifter     *mapping.Lifter
	site       string
	maxTags    int
	useReceipt bool
	heard      bool // from the source, in this run
	problems   map[string]string
	lifted     []message.Reading
}

func newIntake(g *Gateway, name string, s config.Source, m *mapping.Mapping) *intake {
	in := &intake{gateway: g, name: name, store: g.store, log: g.log.With("source", name), problems: map[string]string{}}
	names := g.names
	if s.Temporary() {
		in.store, names = g.store.KeepInMemory(s.To), mapping.NewNames(nil, func(string, []byte) {})
	}
	in.stream, in.lifter = in.store.Log(s.To), mapping.NewLifter(name, m, names, in.warn)
	return in
}

func (in *intake) configure(plan *Plan, useReceipt bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.lifter.SetMapping(plan.Mapping)
	in.site, in.maxTags, in.useReceipt = plan.Config.Site.ID, plan.Mapping.MaxTags(), useReceipt
	in.warn("max_tags", nil)
}

// warn is called with mu held.
func (in *intake) warn(subject string, err error) {
	old, known := in.problems[subject]
	if err == nil {
		delete(in.problems, subject)
	} else if old != err.Error() && (known || len(in.problems) < maxProblems) {
		in.problems[subject] = err.Error()
		in.log.Warn("a tag has a problem", "subject", subject, "error", err)
	}
}

func (in *intake) status() (mapping.Counts, map[string]string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.lifter.Counts(), maps.Clone(in.problems)
}

// GatewayStatus is for a source that reports on the gateway itself.
func (in *intake) GatewayStatus() Status { return in.gateway.Status() }

func (in *intake) now() time.Time { return in.gateway.clock.Now() }

// receiptTime is in whole microseconds, which are cheaper to store.
func receiptTime(t time.Time) int64 { return t.UnixMicro() * 1000 }

// Emit implements southbound.Destination.
func (in *intake) Emit(ctx context.Context, e southbound.Event) error {
	return in.emit(ctx, e, in.now())
}

func (in *intake) emit(ctx context.Context, e southbound.Event, at time.Time) error {
	arrival := mapping.Arrival{Received: receiptTime(at), Properties: e.Properties, Redelivered: e.Redelivered, Retained: e.Retained, Current: e.Current}
	doubted := in.gateway.clock.Doubted() // as it is now, and not after a wait for room
	var refused []tag.Reading
	for rest := e.Readings; len(rest) > 0; {
		n := min(len(rest), message.MaxReadings)
		if err := in.stream.WaitForRoom(ctx, false); err != nil {
			return err
		}
		more, err := in.lift(rest[:n], &arrival, doubted)
		if err != nil {
			return err
		}
		rest, refused = rest[n:], append(refused, more...)
	}
	if len(refused) > 0 {
		if err := in.Reject(ctx, rejectReadings(refused)); err != nil {
			return err
		}
	}
	if len(e.Quads) > 0 || e.Empty {
		in.mu.Lock()
		in.hear(arrival.Received)
		in.mu.Unlock()
		m := message.Message{Source: in.name, Received: arrival.Received, Quads: slices.Clone(e.Quads)}
		if err := in.appendQuads(ctx, m, false); errors.Is(err, store.ErrTooLarge) {
			payload, _ := message.NewRenderer(message.NQuads).AppendDocument(nil, &m) // N-Quads holds any message.
			return in.Reject(ctx, southbound.Reject{Payload: payload, Reason: err, Ack: e.Ack})
		} else if err != nil {
			return err
		}
	}
	return in.stream.Append(store.Entry{Durable: e.Ack})
}

// hear notes the source's first sign of life. It is called with mu held.
func (in *intake) hear(received int64) {
	if !in.heard {
		in.heard = true
		in.rememberAlive(time.Unix(0, received))
	}
}

// lift stores readings as one message, and returns those that it could not.
func (in *intake) lift(readings []tag.Reading, arrival *mapping.Arrival, doubted bool) (refused []tag.Reading, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.hear(arrival.Received)
	arrival.UseReceipt = in.useReceipt
	if in.lifted, refused = in.lifter.Lift(in.lifted[:0], readings, arrival); len(refused) > 0 {
		in.warn("max_tags", fmt.Errorf("the source has %d tags that are not in the table, and the values of any more become dead letters; read less, or raise max_tags", in.maxTags))
	}
	if doubted {
		doubtTimes(in.lifted)
		in.lifter.Bind(in.lifted, arrival.Received)
	}
	return in.appendReadings(in.lifted, arrival.Received, refused)
}

// appendReadings halves a message that is too large, and refuses a reading that is.
func (in *intake) appendReadings(readings []message.Reading, received int64, refused []tag.Reading) ([]tag.Reading, error) {
	if len(readings) == 0 {
		return refused, nil
	}
	err := store.ErrTooLarge
	if len(readings) <= message.MaxReadings {
		err = in.stream.Append(store.Entry{Messages: []message.Message{{Source: in.name, Received: received, Readings: readings}}})
	}
	switch r := &readings[0]; {
	case err == nil:
		in.messages.Add(1)
	case !errors.Is(err, store.ErrTooLarge):
	case len(readings) == 1:
		return append(refused, tag.Reading{Address: r.Series.Address, Member: r.Series.Member, Value: r.Value, Time: time.Unix(0, r.Time)}), nil
	default:
		if refused, err = in.appendReadings(readings[:len(readings)/2], received, refused); err == nil {
			return in.appendReadings(readings[len(readings)/2:], received, refused)
		}
	}
	return refused, err
}

// rejectReadings lists readings as lines of address, member, time and value.
func rejectReadings(readings []tag.Reading) southbound.Reject {
	var payload []byte
	for _, r := range readings {
		at := ""
		if !r.Time.IsZero() {
			at = tag.Time(r.Time).String()
		}
		payload = fmt.Appendf(payload, "%q\t%q\t%s\t%q\n", r.Address, r.Member, at, r.Value)
	}
	return southbound.Reject{Payload: payload, Reason: fmt.Errorf("%d values are of tags beyond max_tags, or are too large to store", len(readings))}
}

func (in *intake) appendQuads(ctx context.Context, m message.Message, reserved bool) error {
	if err := in.stream.WaitForRoom(ctx, reserved); err != nil {
		return err
	}
	err := in.stream.Append(store.Entry{Messages: []message.Message{m}})
	if err == nil {
		in.messages.Add(1)
	}
	return err
}

// Reject implements southbound.Destination.
func (in *intake) Reject(ctx context.Context, r southbound.Reject) error {
	letter := store.DeadLetter{Time: in.now(), Source: in.name, Address: r.Address, Payload: r.Payload, Truncated: r.Truncated, Reason: r.Reason.Error()}
	if err := in.gateway.store.AddDeadLetter(ctx, letter, nil); err != nil {
		return err
	}
	// A temporary stream has a store of its own, and that keeps the Acks in order.
	if err := in.stream.Append(store.Entry{Durable: r.Ack}); err != nil {
		return err
	}
	if n := in.rejects.Add(1); n&(n-1) == 0 { // A flood is logged ever more rarely.
		in.log.Warn("kept a dead letter; see `gateway dead-letters list`", "address", r.Address, "reason", r.Reason, "so_far", n)
	}
	return nil
}

// Gap implements southbound.Destination.
func (in *intake) Gap(ctx context.Context, g southbound.Gap) error {
	in.mu.Lock()
	site := in.site
	in.mu.Unlock()
	m := message.Message{Source: in.name, Received: receiptTime(in.now()), Quads: describeGap(site, in.name, g)}
	if err := in.appendQuads(ctx, m, true); err != nil {
		return err
	}
	in.gaps.Add(1)
	in.log.Warn("recorded a gap", "scope", g.Scope, "from", g.From, "to", g.To, "reason", g.Reason)
	return nil
}

// Stale implements southbound.Destination.
func (in *intake) Stale(ctx context.Context, at time.Time, match func(address string) bool) error {
	if _, ok := message.UnixNano(at); !ok {
		at = in.now()
	}
	return in.appendMarks(ctx, func() []message.Reading { return in.lifter.Stale(nil, receiptTime(at), match) })
}

// staleRecalled marks the tags of an earlier run that have not come back.
func (in *intake) staleRecalled(ctx context.Context) error {
	return in.appendMarks(ctx, func() []message.Reading { return in.lifter.StaleRecalled(nil, receiptTime(in.now())) })
}

func (in *intake) appendMarks(ctx context.Context, mark func() []message.Reading) error {
	if err := in.stream.WaitForRoom(ctx, true); err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for marks := range slices.Chunk(mark(), message.MaxReadings) {
		if in.gateway.clock.Doubted() {
			doubtTimes(marks)
		}
		received := receiptTime(in.now())
		in.lifter.Bind(marks, received)
		if _, err := in.appendReadings(marks, received, nil); err != nil {
			return err
		}
	}
	return nil
}

// Flush implements southbound.Destination.
func (in *intake) Flush() { in.store.Flush() }
