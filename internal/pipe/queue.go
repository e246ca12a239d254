package pipe

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/rdf"
)

// maxBytes bounds the text in the queue, beside the bound on its messages.
const maxBytes = 16 << 20

// queue stands in for the store. It holds each message until every output has
// taken it, and only then acknowledges it.
type queue struct {
	limit int
	epoch uint64
	// turn is held by the input that waits for room. A channel serves those that
	// wait for it in order, so that none is starved.
	turn chan struct{}

	mu       sync.Mutex
	first    uint64 // the offset of messages[0]
	messages []message.Message
	bytes    int
	acks     []ack
	feeds    []*feed
	changed  chan struct{}
}

// ack is due once every message before an offset is delivered.
type ack struct {
	before uint64
	call   func()
}

func newQueue(limit int) *queue {
	return &queue{limit: limit, epoch: rand.Uint64(), turn: make(chan struct{}, 1), changed: make(chan struct{})}
}

func (q *queue) end() uint64 { return q.first + uint64(len(q.messages)) }

// announce is called with mu held.
func (q *queue) announce() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// await returns once ready, which is called with mu held, reports true.
func (q *queue) await(ctx context.Context, ready func() bool) error {
	for {
		q.mu.Lock()
		ok, changed := ready(), q.changed
		q.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// add waits for room, and then takes the message if admit agrees.
func (q *queue) add(ctx context.Context, quads []rdf.Quad, admit func() error) error {
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := q.await(ctx, func() bool { return len(q.messages) < q.limit && q.bytes < maxBytes }); err != nil {
		return err
	}
	if err := admit(); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	id := message.ID{Site: site, Stream: site, Epoch: q.epoch, Offset: q.end()}
	q.messages = append(q.messages, message.Message{ID: id, Source: site, Received: time.Now().UnixMicro() * 1000, Quads: slices.Clone(quads)})
	q.bytes += size(quads)
	q.announce()
	return nil
}

func size(quads []rdf.Quad) (n int) {
	const overhead = 200
	for i := range quads {
		q := &quads[i]
		n += overhead + len(q.Subject.Value()) + len(q.Predicate.Value()) + len(q.Object.Value())
	}
	return n
}

// acknowledge has call follow the delivery of all that was added so far.
func (q *queue) acknowledge(call func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.acks = append(q.acks, ack{q.end(), call})
	q.release()
}

// release is called with mu held, which keeps the acknowledgements in order.
func (q *queue) release() {
	done := q.end()
	for _, f := range q.feeds {
		done = min(done, f.cursor)
	}
	for ; q.first < done; q.first++ {
		q.bytes -= size(q.messages[0].Quads)
		q.messages[0], q.messages = message.Message{}, q.messages[1:]
	}
	for ; len(q.acks) > 0 && q.acks[0].before <= done; q.acks = q.acks[1:] {
		q.acks[0].call()
	}
}

// counts returns how many messages were added, and how many of them delivered.
func (q *queue) counts() (added, delivered uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.end(), q.first
}

// feed is the queue as one output sees it.
type feed struct {
	*queue
	// behind is the output that must have a message before this one sees it, or nil.
	behind *feed
	refuse func(context.Context, *message.Message, error) error
	cursor uint64
	state  []byte
}

func (f *feed) Name() string { return site }

// visible is called with mu held.
func (f *feed) visible() uint64 {
	if f.behind != nil {
		return f.behind.cursor
	}
	return f.end()
}

func (f *feed) End() (uint64, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.visible(), f.changed
}

func (f *feed) Cursor() (uint64, []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cursor, f.state
}

func (f *feed) Advance(offset uint64, state []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursor, f.state = offset, slices.Clone(state)
	f.release()
	f.announce()
}

func (f *feed) DeadLetter(ctx context.Context, m *message.Message, reason error) error {
	return f.refuse(ctx, m, reason)
}

func (f *feed) Open(from uint64) northbound.Reader { return &reader{f, from} }

type reader struct {
	*feed
	next uint64
}

func (r *reader) Next() (message.Batch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	from := max(r.next, r.first)
	to := max(min(r.visible(), from+256), from)
	batch := message.Batch{Dropped: from - r.next, Messages: slices.Clone(r.messages[from-r.first : to-r.first])}
	r.next = to
	return batch, nil
}

func (r *reader) Close() error { return nil }
