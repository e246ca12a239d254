package nats

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/broker"
	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound/internal/consume"
)

const (
	// window is how many messages a member may hold unacknowledged, and
	// maxAckPending how many all may together.
	window, maxAckPending = 4096, 1 << 16
	// The server looks for overdue messages a little after they are due.
	redeliverySlack = 500 * time.Millisecond
	// idlePause spaces the requests that the server turns down at once.
	idlePause = 100 * time.Millisecond
)

// consumer reads a stream through a pull consumer.
type consumer struct {
	*brokernats.Link
	source *source
	handle jetstream.Consumer
	puller *puller
	count  uint64 // of the messages received
	// notBefore is when the server will again offer what the last connection
	// left unacknowledged. Newer messages would overtake those.
	notBefore time.Time

	mu   sync.Mutex
	held []string // the receipts that are not committed yet
}

func (s *source) attach(ctx context.Context, conn *brokernats.Link) (_ consume.Link[string], resumed bool, err error) {
	c := &consumer{Link: conn, source: s}
	err = conn.Ask(ctx, func(ctx context.Context) error {
		stream, err := s.findStream(ctx, conn)
		switch {
		case err != nil:
		case s.Mode == consume.Live:
			resumed, err = c.attachLive(ctx, stream)
		default:
			resumed, err = c.attachDurable(ctx, stream)
		}
		if err == nil {
			c.puller, err = newPuller(conn, s.stream.Domain, c.handle)
		}
		return err
	})
	if _, explained := errors.AsType[*broker.Error](err); err != nil && !explained {
		err = brokernats.ExplainAPI("attaching to the stream", err)
	}
	return c, resumed, err
}

func (s *source) findStream(ctx context.Context, conn *brokernats.Link) (stream jetstream.Stream, err error) {
	js, err := conn.JetStream(s.stream.Domain)
	name, missing := s.stream.Name, "there is no stream "+s.stream.Name
	if err == nil && name == "" {
		missing = "no stream keeps " + s.subject
		name, err = js.StreamNameBySubject(ctx, s.subject)
	}
	if err == nil {
		stream, err = js.Stream(ctx, name)
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, &broker.Error{Step: broker.StepLogin, Err: errors.New(missing),
			Remedy: "create it, or read what passes with mode live and neither jetstream nor start"}
	}
	return stream, err
}

// config starts where the option `start` says.
func (s *source) config() jetstream.ConsumerConfig {
	config := jetstream.ConsumerConfig{FilterSubject: s.subject}
	switch start := s.Start; {
	case start.Latest:
		config.DeliverPolicy = jetstream.DeliverNewPolicy
	case start.Offset != "":
		config.DeliverPolicy = jetstream.DeliverByStartSequencePolicy
		config.OptStartSeq, _ = strconv.ParseUint(start.Offset, 10, 64) // It has been checked.
	case !start.Time.IsZero():
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &start.Time
	}
	return config
}

func (c *consumer) attachLive(ctx context.Context, stream jetstream.Stream) (resumed bool, err error) {
	s, info := c.source, stream.CachedInfo()
	config := s.config()
	if s.next > 0 {
		if resumed = info.Created.Equal(s.created); !resumed {
			s.next = 1
		}
		config.DeliverPolicy, config.OptStartSeq, config.OptStartTime = jetstream.DeliverByStartSequencePolicy, s.next, nil
	}
	config.AckPolicy, config.MemoryStorage, config.Replicas, config.InactiveThreshold = jetstream.AckNonePolicy, true, 1, time.Minute
	if c.handle, err = stream.CreateConsumer(ctx, config); err != nil {
		return false, err
	}
	resumed = resumed && info.State.FirstSeq <= s.next
	s.next, s.created = c.handle.CachedInfo().Delivered.Stream+1, info.Created
	return resumed, nil
}

func (c *consumer) attachDurable(ctx context.Context, stream jetstream.Stream) (resumed bool, err error) {
	s := c.source
	if c.handle, err = stream.Consumer(ctx, s.Name); errors.Is(err, jetstream.ErrConsumerNotFound) {
		config := s.config()
		config.Durable, config.AckPolicy, config.AckWait, config.MaxAckPending = s.Name, jetstream.AckExplicitPolicy, s.Takeover, maxAckPending
		c.handle, err = stream.CreateConsumer(ctx, config)
		return false, err
	} else if err != nil {
		return false, err
	}
	info := c.handle.CachedInfo()
	if config := info.Config; config.AckPolicy != jetstream.AckExplicitPolicy {
		return false, &broker.Error{Step: broker.StepLogin, Err: fmt.Errorf("consumer %s does not take an acknowledgement for each message", s.Name),
			Remedy: "delete it, or name another group"}
	} else if config.FilterSubject != s.subject || config.AckWait != s.Takeover {
		config.FilterSubject, config.FilterSubjects, config.AckWait = s.subject, nil, s.Takeover
		if c.handle, err = stream.UpdateConsumer(ctx, config); err != nil {
			return false, err
		}
	}
	if s.Mode == consume.Resume && info.NumAckPending > 0 && info.Delivered.Last != nil {
		c.notBefore = time.Now().Add(s.Takeover + redeliverySlack - max(info.TimeStamp.Sub(*info.Delivered.Last), 0))
	}
	return stream.CachedInfo().State.FirstSeq <= info.Delivered.Stream+1, nil
}

func (c *consumer) Receive(ctx context.Context, take func(*message) error) error {
	if wait := time.Until(c.notBefore); wait > 0 {
		_ = backoff.Sleep(ctx, min(wait, consume.Poll)) // check sees that ctx has ended.
		return c.check(ctx)
	}
	before, asked := c.count, time.Now()
	if err := c.puller.pull(ctx, func(m *nats.Msg) error { return c.hand(m, take) }); err != nil {
		if c.source.Mode != consume.Live && !errors.Is(err, brokernats.ErrSilent) {
			_ = c.holdTheRest() // What it misses waits for takeover.
		}
		return err
	} else if c.count > before {
		return nil
	}
	_ = backoff.Sleep(ctx, idlePause-time.Since(asked)) // As above.
	return c.check(ctx)
}

// holdTheRest ends the open request, and keeps what it still yields for Close to give back.
func (c *consumer) holdTheRest() error {
	ctx, cancel := context.WithTimeout(context.Background(), consume.Poll+time.Second)
	defer cancel()
	info, err := c.puller.info(ctx)
	if err != nil {
		return err
	}
	c.mu.Lock()
	idle := info.NumPending == 0 && info.NumAckPending <= len(c.held)
	c.mu.Unlock()
	// A server that is cut short while it sends offers the later messages again before the earlier.
	if idle {
		if err := c.puller.withdraw(ctx); err != nil {
			return err
		}
	}
	return c.puller.finish(ctx, func(m *nats.Msg) error {
		c.hold(m)
		return nil
	})
}

func (c *consumer) hold(m *nats.Msg) (receipt string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = append(c.held, m.Reply)
	return m.Reply
}

// check tells an idle stream from a dead link or a deleted consumer.
func (c *consumer) check(ctx context.Context) error {
	info, err := c.puller.info(ctx)
	if err == nil && c.source.Mode == consume.Live && info.Delivered.Consumer != c.count {
		return errSkipped
	}
	return err
}

var errSkipped = errors.New("a message went missing on its way from the server")

func (c *consumer) hand(m *nats.Msg, take func(*message) error) error {
	meta, err := m.Metadata()
	if err != nil {
		return err
	}
	next := newMessage(m.Subject, m.Header, m.Data)
	next.Body.Time, next.Event.Redelivered = meta.Timestamp, meta.NumDelivered > 1
	if c.count++; c.source.Mode != consume.Live {
		next.Receipt = c.hold(m)
	} else if meta.Sequence.Consumer != c.count {
		return errSkipped
	}
	if err := take(next); err != nil {
		return err
	}
	c.source.next = meta.Sequence.Stream + 1
	return nil
}

func (c *consumer) Commit(ctx context.Context, replies []string) error {
	if c.source.Mode == consume.Live {
		return nil
	}
	c.mu.Lock()
	c.held = c.held[len(replies):]
	c.mu.Unlock()
	return c.answer(ctx, replies, "+ACK")
}

// Close gives back what was fetched and not stored, so that it need not wait for takeover.
func (c *consumer) Close() {
	defer c.Link.Close()
	if len(c.held) == 0 || c.IsClosed() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), consume.Farewell)
	defer cancel()
	// The server takes them in order and in its own time, and confirms the last.
	if last := len(c.held) - 1; c.answer(ctx, c.held[:last], "-NAK") == nil {
		_, _ = c.RequestWithContext(ctx, c.held[last], []byte("-NAK")) // Otherwise they do wait.
	}
}

func (c *consumer) answer(ctx context.Context, replies []string, word string) error {
	defer c.Guard(ctx)()
	for _, reply := range replies {
		if err := c.Publish(reply, []byte(word)); err != nil {
			return c.Lost(ctx, err)
		}
	}
	if err := c.FlushWithContext(ctx); err != nil {
		return c.Lost(ctx, err)
	}
	return nil
}
