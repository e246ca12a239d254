package central

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

const (
	// readAhead bounds a partition's packets in memory, so that a site with a backlog
	// takes no more of the connection than any other.
	readAhead = 4
	// maxEpochs is how many starts of a site's gateway are remembered.
	maxEpochs = 256
	maxSteps  = 64
)

// consumerOf reads a partition's input after a sequence number.
func (h *hub) consumerOf(ctx context.Context, id partitionID, after uint64) (jetstream.Consumer, error) {
	return h.js.OrderedConsumer(ctx, h.stream("in"), jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{h.subject("in", id.String())}, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		InactiveThreshold: time.Minute, MaxResetAttempts: 1,
	})
}

// consume hands messages on until ctx ends or reading fails.
func consume(ctx context.Context, consumer jetstream.Consumer, into chan<- jetstream.Msg) error {
	messages, err := consumer.Messages(jetstream.PullMaxMessages(readAhead), jetstream.PullHeartbeat(2*time.Second))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		m, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		select {
		case into <- m:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// input is how far a partition's site has come. It is part of the checkpoint.
type input struct {
	// Last is the latest time of receipt, of a message or a mark.
	Last int64
	// Seen has the last reading of each epoch, the latest at the end.
	Seen []seen
	// Stream is the one that the site sends. If it turns to another, whose history comes
	// too, what was received up to Covered is left out.
	Stream  string
	Covered int64
}

type seen struct {
	Stream        string
	Epoch, Offset uint64
	Index         int // -1 for a message without readings
}

// step is what one publish of a site adds.
type step struct {
	messages []message.Message
	tick     int64
	steps    []stream.ClockStep // nil if they have not changed
	readings uint64
	missed   uint64 // messages that should have come before these
	twin     bool   // an epoch goes on after a newer one has begun
}

// read leaves out all that has been read before. After an error, nothing has changed.
func (in *input) read(header nats.Header, body []byte, unpacker *store.Unpacker) (s step, err error) {
	if text := header.Get(headerSteps); text != "" {
		if json.Unmarshal([]byte(text), &s.steps) != nil || len(s.steps) > maxSteps {
			return step{}, fmt.Errorf("its %s is not a list of at most %d steps", headerSteps, maxSteps)
		}
	}
	if len(body) == 0 {
		through, err := strconv.ParseInt(header.Get(headerThrough), 10, 64)
		if err != nil {
			return step{}, fmt.Errorf("it has no body, and no time in %s", headerThrough)
		}
		if through > in.Last {
			in.Last, s.tick = through, through
		}
		return s, nil
	}
	messages, err := unpacker.Unpack(body)
	if err != nil {
		return step{}, fmt.Errorf("it is not from a sink of the type central: %w", err)
	}
	before := in.Last
	if from := messages[0].ID.Stream; from != in.Stream {
		if in.Stream != "" {
			in.Covered = in.Last
		}
		in.Stream = from
	}
	for _, m := range messages {
		if in.admit(&m, &s) && (in.Covered == 0 || m.Received > in.Covered) {
			in.Covered = 0
			s.messages, s.readings, in.Last = append(s.messages, m), s.readings+uint64(len(m.Readings)), m.Received
		}
	}
	if in.Last > before { // A time that goes back is for the streams to judge, by the message.
		s.tick = in.Last
	}
	return s, nil
}

// admit cuts off the readings that have been seen, and reports whether anything is
// new. A message may come in parts, and be cut differently when it is sent again.
func (in *input) admit(m *message.Message, s *step) bool {
	i := len(in.Seen) - 1
	for i >= 0 && (in.Seen[i].Epoch != m.ID.Epoch || in.Seen[i].Stream != m.ID.Stream) {
		i--
	}
	last := seen{Stream: m.ID.Stream, Epoch: m.ID.Epoch, Offset: m.ID.Offset}
	if i >= 0 {
		last = in.Seen[i]
	}
	switch {
	case m.ID.Offset < last.Offset:
		return false
	case m.ID.Offset == last.Offset && i >= 0:
		m.Quads, m.Readings = nil, slices.DeleteFunc(m.Readings, func(r message.Reading) bool { return int(r.Index) <= last.Index })
		if len(m.Readings) == 0 {
			return false
		}
	}
	// Offsets go on across a restart, unless the site has lost its store.
	switch n := len(in.Seen); {
	case n == 0 || in.Seen[n-1].Stream != m.ID.Stream || in.Covered != 0:
	case i >= 0 && i < n-1:
		s.twin = true
	case m.ID.Offset > in.Seen[n-1].Offset:
		s.missed += m.ID.Offset - in.Seen[n-1].Offset - 1
	}
	if last.Offset, last.Index = m.ID.Offset, -1; len(m.Readings) > 0 {
		last.Index = int(m.Readings[len(m.Readings)-1].Index)
	}
	if i >= 0 {
		in.Seen[i] = last
	} else {
		in.Seen = append(in.Seen[max(len(in.Seen)-maxEpochs+1, 0):], last)
	}
	return true
}
