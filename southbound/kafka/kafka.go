// Package kafka reads a topic in Kafka.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/taglift/taglift/broker/kafka"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
	"github.com/taglift/taglift/southbound/payload"
)

const (
	// maxFetch bounds what waits in the client for each broker.
	maxFetch = 4 << 20
	// leaveTimeout bounds the last commit and the leaving of the group.
	leaveTimeout = 2 * time.Second
)

// Connector returns the source type "kafka".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "kafka", New: newSource, Listens: true, Datasource: "topic"}
}

// The embedded structs need different names.
type (
	brokerOptions  = kafka.Options
	consumeOptions = consume.Options
)

type options struct {
	brokerOptions
	consumeOptions
	consume.GroupOptions
	Topic    string                 `yaml:"topic"`
	Registry *kafka.RegistryOptions `yaml:"registry"`
}

// receipt is the position after a record.
type receipt struct {
	partition int32
	next      kgo.EpochOffset
}

type message = consume.Message[receipt]

type source struct {
	consume.Source[receipt]
	dialer   *kafka.Dialer
	registry *kafka.Registry // nil for none
	topic    string

	// The position of a live source, in the topic with an ID.
	next    offsets
	topicID [16]byte
}

func newSource(setup southbound.Setup) southbound.Source {
	var o options
	report := setup.Options
	report.Decode(&o)
	if o.Topic == "" {
		report.Errorf("topic", "is required")
	} else if err := kafka.CheckTopic(o.Topic); err != nil {
		report.Errorf("topic", "%v", err)
	}
	s := &source{dialer: o.Dialer(report), topic: o.Topic}
	s.Plan, s.Open = o.Plan(setup, &o.GroupOptions, consume.Offsets{Pattern: `\d{1,18}`, Example: "0"}), s.open
	if o.Registry != nil {
		s.registry = o.Registry.Registry(report)
	}
	return s
}

type link struct {
	*source
	client     *kgo.Client
	abort      context.CancelFunc // all that the client does
	partitions int
	opened     time.Time
	checked    time.Time
}

func (s *source) open(ctx context.Context, _ *southbound.Output) (_ consume.Link[receipt], resumed bool, err error) {
	l := &link{source: s, opened: time.Now(), checked: time.Now()}
	if l.partitions, resumed, err = s.locate(ctx); err != nil {
		return nil, false, err
	}
	life, abort := context.WithCancel(context.Background())
	if l.client, err = s.dialer.Connect(ctx, append(s.clientOptions(), kgo.WithContext(life))...); err != nil {
		abort()
		return nil, false, err
	}
	l.abort = abort
	return l, resumed, nil
}

func (s *source) clientOptions() []kgo.Opt {
	options := []kgo.Opt{
		kgo.FetchMaxBytes(maxFetch), kgo.FetchMaxWait(consume.Poll), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
	}
	if s.Mode == consume.Live {
		starts := map[int32]kgo.Offset{}
		for partition, offset := range s.next {
			starts[partition] = kgo.NewOffset().At(offset)
		}
		return append(options, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{s.topic: starts}))
	}
	if s.Mode == consume.Resume { // It then takes its own place at once after a crash.
		options = append(options, kgo.InstanceID(s.Member))
	}
	return append(options, kgo.ConsumeTopics(s.topic), kgo.ConsumerGroup(s.Name), kgo.AutoCommitMarks(), kgo.AutoCommitInterval(time.Second),
		kgo.SessionTimeout(s.Takeover), kgo.HeartbeatInterval(s.Takeover/4), kgo.RebalanceTimeout(2*s.Takeover))
}

func (l *link) Receive(ctx context.Context, take func(*message) error) error {
	wait, cancel := context.WithTimeout(ctx, consume.Poll)
	defer cancel()
	fetches := l.client.PollFetches(wait)
	for record := range fetches.RecordsAll() {
		m, err := l.newMessage(ctx, record)
		if err == nil {
			err = take(m)
		}
		if err != nil {
			return err
		}
		if l.Mode == consume.Live {
			l.next[record.Partition] = record.Offset + 1
		}
	}
	for _, failure := range fetches.Errors() {
		if errors.Is(failure.Err, kerr.InvalidSessionTimeout) {
			return &southbound.Fault{Step: southbound.StepLogin, Err: failure.Err, Remedy: "set takeover within the broker's limits on a session, usually from 6s"}
		} else if !errors.Is(failure.Err, wait.Err()) {
			return kafka.Explain(failure.Err)
		}
	}
	return l.check(ctx)
}

// check notices a dead link, which the client hides, and new partitions.
func (l *link) check(ctx context.Context) error {
	if time.Since(l.checked) < consume.Poll {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, consume.Patience)
	defer cancel()
	if err := l.client.Ping(ctx); err != nil {
		return kafka.Explain(err)
	}
	l.checked = time.Now()
	if l.Mode != consume.Live {
		return nil
	}
	partitions, id, err := l.describe(ctx, l.client)
	if err == nil && (len(partitions) != l.partitions || id != l.topicID) {
		err = fmt.Errorf("topic %q has been given more partitions, or replaced", l.topic)
	}
	return err
}

// newMessage fails only if the registry does.
func (l *link) newMessage(ctx context.Context, r *kgo.Record) (*message, error) {
	m := &message{Receipt: receipt{r.Partition, kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}}}
	m.Body.Address, m.Body.Data = r.Topic, r.Value
	if r.Timestamp.Unix() > 0 {
		// Kafka does not say what was delivered before, and any of a backlog may have been.
		m.Body.Time, m.Event.Redelivered = r.Timestamp, l.Mode == consume.Group || l.Mode == consume.Resume && r.Timestamp.Before(l.opened)
	}
	(*payload.Properties)(&m.Event.Properties).Add("key", string(r.Key))
	for _, h := range r.Headers {
		m.SetHeader(h.Key, string(h.Value))
	}
	if l.registry == nil || len(r.Value) == 0 {
		return m, nil
	}
	switch framed, err := l.registry.Unframe(ctx, r.Value); {
	case errors.Is(err, kafka.ErrNotFramed), errors.Is(err, kafka.ErrNoSchema):
		m.Problem = fmt.Errorf("partition %d, offset %d: %w", r.Partition, r.Offset, err)
	case err != nil:
		return nil, err
	default:
		m.Body.Data = framed.Payload
	}
	return m, nil
}

// Commit only marks. The client sends the marks each second, and before it gives up a partition.
func (l *link) Commit(_ context.Context, receipts []receipt) error {
	marks := map[int32]kgo.EpochOffset{}
	for _, r := range receipts {
		marks[r.partition] = r.next
	}
	l.client.MarkCommitOffsets(map[string]map[int32]kgo.EpochOffset{l.topic: marks})
	return nil
}

func (l *link) Close() {
	defer l.abort()
	defer time.AfterFunc(leaveTimeout, l.abort).Stop()
	if l.client.Close(); l.registry != nil {
		l.registry.Close()
	}
}
