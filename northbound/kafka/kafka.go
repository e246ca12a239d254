// Package kafka produces to a Kafka topic, with a schema registry or without.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/taglift/taglift/broker/kafka"
	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

const (
	// defaultLimit is for a batch, where the topic's own limit may not be read.
	defaultLimit = 1_000_012
	// The client takes limits within these.
	leastLimit, mostLimit = 1 << 10, 64 << 20
	// batchRoom bounds what a batch of one record holds besides its fields.
	batchRoom = link.HeaderRoom + 128
)

// Connector returns the connector for sinks of type "kafka".
func Connector() northbound.Connector { return northbound.Connector{Type: "kafka", New: newSink} }

type options struct {
	kafka.Options
	Topic        string           `yaml:"topic"`
	PartitionKey string           `yaml:"partition_key"`
	KeepAlive    time.Duration    `yaml:"keep_alive"`
	Registry     *registryOptions `yaml:"registry"`
}

type sink struct {
	dialer *kafka.Dialer
	topic  string
	key    *northbound.Key
	window int
	schema *schema // nil without a registry
	pulse  link.Pulse

	client *kgo.Client
	limit  atomic.Int32 // of a batch
}

func newSink(setup northbound.Setup) northbound.Sink {
	o, report := options{PartitionKey: "{site}/{stream}", KeepAlive: 10 * time.Second}, setup.Options
	report.Decode(&o)
	s := &sink{
		dialer: o.Dialer(report), topic: o.Topic, key: link.Key(setup, "partition_key", o.PartitionKey, ""),
		window: setup.Settings.MaxInFlight, pulse: link.Pulse{Every: o.KeepAlive},
	}
	if o.Topic == "" {
		report.Errorf("topic", "is required")
	} else if err := kafka.CheckTopic(o.Topic); err != nil {
		report.Errorf("topic", "%v", err)
	}
	if o.PartitionKey == "" {
		report.Errorf("partition_key", "cannot be empty, as Kafka keeps the order only of records with a key")
	}
	if o.Registry != nil {
		s.schema = o.Registry.check(setup, o.Topic)
	}
	return s
}

func (s *sink) Open(ctx context.Context) (_ northbound.Traits, err error) {
	s.limit.Store(defaultLimit)
	s.client, err = s.dialer.Connect(ctx,
		kgo.DefaultProduceTopic(s.topic), kgo.ProducerBatchMaxBytesFn(func(string) int32 { return s.limit.Load() }),
		// A window is buffered whole before any of it leaves, so a failure takes all that follows with it.
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(s.window),
		kgo.RecordRetries(3), kgo.AllowIdempotentProduceCancellation(), kgo.MetadataMinAge(250*time.Millisecond))
	if err != nil {
		return northbound.Traits{}, link.Failure(err)
	}
	if err = s.createTopic(ctx); err == nil && s.schema != nil {
		err = s.schema.resolve(ctx)
	}
	if err != nil {
		s.Close()
		return northbound.Traits{}, link.Failure(err)
	}
	s.readLimit(ctx)
	return northbound.Traits{MaxRecord: s.maxRecord(), Key: s.key}, s.pulse.Busy(ctx)
}

func (s *sink) maxRecord() int { return int(s.limit.Load()) - batchRoom }

// Probe neither creates the topic nor registers a schema.
func (s *sink) Probe(ctx context.Context) (found string, err error) {
	client, err := s.dialer.Connect(ctx)
	if err != nil {
		return "", link.Failure(err)
	}
	defer client.Close()
	switch partitions, err := s.describe(ctx, client, false); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		found = "logged in; the topic does not exist yet, and is made only if the broker creates topics on demand"
	case err != nil:
		return "", link.Failure(err)
	default:
		found = fmt.Sprintf("logged in; partitions of the topic: %d", partitions)
	}
	if s.schema != nil {
		found, err = found+"; the registry agrees to the schema", s.schema.try(ctx)
	}
	return found, link.Failure(err)
}

// createTopic asks a few times, since a broker that creates a topic on demand
// calls it unknown meanwhile.
func (s *sink) createTopic(ctx context.Context) error {
	for try := 1; ; try++ {
		_, err := s.describe(ctx, s.client, true)
		if !kerr.IsRetriable(err) || try == 4 || backoff.Sleep(ctx, 250*time.Millisecond) != nil {
			return err
		}
	}
}

func (s *sink) describe(ctx context.Context, client *kgo.Client, create bool) (partitions int, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &s.topic}}, create
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return 0, kafka.Explain(err)
	}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return 0, s.explain(err)
		}
		partitions = len(topic.Partitions)
	}
	return partitions, nil
}

func (s *sink) explain(err error) error {
	return fmt.Errorf("topic %q: %w", s.topic, kafka.Explain(err))
}

// readLimit keeps the default unless the broker tells the topic's own.
func (s *sink) readLimit(ctx context.Context) {
	const setting = "max.message.bytes"
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: s.topic, ConfigNames: []string{setting}},
	}
	response, err := request.RequestWith(ctx, s.client)
	if err != nil || len(response.Resources) == 0 {
		return
	}
	for _, c := range response.Resources[0].Configs {
		if c.Name == setting && c.Value != nil {
			if n, err := strconv.ParseInt(*c.Value, 10, 64); err == nil {
				s.limit.Store(int32(min(max(n, leastLimit), mostLimit)))
			}
		}
	}
}

func (s *sink) Watch(ctx context.Context) error {
	client := s.client
	return s.pulse.Watch(ctx, func(ctx context.Context) error {
		if err := client.Ping(ctx); err != nil {
			return kafka.Explain(err)
		}
		return nil
	})
}

func (s *sink) Close() error {
	s.pulse.Stop()
	s.client.Close()
	return nil
}
