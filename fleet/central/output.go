package central

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// headerPosition is on each result and fence.
const (
	headerPosition = "Taglift-Position"
	positionFormat = "%s %x %d %d"
)

// position says which result a message is.
type position struct {
	inputID  string
	epoch    uint64 // which tells the streams' definitions apart
	sequence uint64 // of the input that brought it about
	number   int    // among that one's results, from 1
}

// covers reports whether a result comes no later than p. What other definitions
// began of one input's results, these cannot finish.
func (p position) covers(q position) bool {
	return q.inputID == p.inputID && (q.sequence < p.sequence || q.sequence == p.sequence && (q.number <= p.number || q.epoch != p.epoch))
}

// output stores a partition's results. They form a chain: each is accepted only if
// the one before it is still the partition's last message. A new owner adds a fence
// to the chain, after which no earlier one can add anything.
type output struct {
	*hub
	key  string
	tail uint64   // the last message's sequence number, or 0
	last position // of the last result, of whichever owner
}

func (o *output) chain() string { return o.subject("*", o.key, "*") }

// readOutput finds the end of the chain.
func (h *hub) readOutput(ctx context.Context, id partitionID) (*output, error) {
	o := &output{hub: h, key: id.String(), last: position{inputID: "-"}}
	m, err := h.out.GetLastMsgForSubject(ctx, o.chain())
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return o, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading its last result: %w", err)
	}
	p := &o.last
	if _, err := fmt.Sscanf(m.Header.Get(headerPosition), positionFormat, &p.inputID, &p.epoch, &p.sequence, &p.number); err != nil {
		return nil, fmt.Errorf("message %d of the stream %s is not from a worker; delete it", m.Sequence, h.stream("out"))
	}
	o.tail = m.Sequence
	return o, nil
}

// fence must follow a write to the claim that came after readOutput. A worker that
// was paused before that write fails it, and one paused after it finds the chain longer.
func (o *output) fence(ctx context.Context) error {
	return o.append(ctx, &nats.Msg{Subject: o.subject("fence", o.key, "owner"), Header: nats.Header{}}, o.last)
}

// write stores a result, unless an earlier owner has.
func (o *output) write(ctx context.Context, stream string, m *nats.Msg, at position) error {
	if o.last.covers(at) {
		return nil
	}
	m.Subject = o.subject("out", o.key, stream)
	return o.append(ctx, m, at)
}

// append leaves the output unusable if it fails, as the message may yet be stored.
func (o *output) append(ctx context.Context, m *nats.Msg, at position) error {
	m.Header.Set(headerPosition, fmt.Sprintf(positionFormat, at.inputID, at.epoch, at.sequence, at.number))
	ack, err := o.js.PublishMsg(ctx, m, jetstream.WithExpectLastSequenceForSubject(o.tail, o.chain()))
	if err == nil && ack.Duplicate {
		err = errors.New("the stream has lately deleted one with its ID")
	}
	if err != nil {
		return fmt.Errorf("writing a result: %w", asTaken(err))
	}
	o.tail, o.last = ack.Sequence, at
	return nil
}
