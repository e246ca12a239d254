package pulsar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/log"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/northbound"
)

var (
	errSilent = errors.New("the broker does not answer")
	errLost   = errors.New("the connection to the broker was lost")
)

type sink struct {
	options pulsar.ClientOptions
	topic   string
	key     *northbound.Key
	window  int

	client   pulsar.Client
	producer pulsar.Producer
	witness  *witness
	life     context.Context // its cause is why the link ended
	end      context.CancelCauseFunc
	watcher  sync.WaitGroup
}

// Open may outlast ctx by the timeout, as the client cannot be interrupted.
func (s *sink) Open(context.Context) (_ northbound.Traits, err error) {
	s.life, s.end = context.WithCancelCause(context.Background())
	s.witness = &witness{lost: s.end}
	o := s.options
	o.Logger, o.MetricsRegisterer = log.NewLoggerWithSlog(slog.New(s.witness)), prometheus.NewRegistry()
	if s.client, err = pulsar.NewClient(o); err != nil {
		return northbound.Traits{}, &northbound.ConfigError{Err: err}
	}
	s.producer, err = s.client.CreateProducer(pulsar.ProducerOptions{
		Topic: s.topic, MaxPendingMessages: s.window, SendTimeout: -1, DisableBatching: true,
		// The client's own reconnection races with its sending, so a lost link ends the sink and the next Open makes a new one.
		MaxReconnectToBroker: new(uint),
	})
	if err != nil {
		s.client.Close()
		return northbound.Traits{}, s.witness.explain(err)
	}
	s.watcher.Go(s.watch)
	return northbound.Traits{Key: s.key}, nil
}

// watch asks the broker now and then, since the client is slow to notice a silent one.
func (s *sink) watch() {
	for {
		select {
		case <-s.life.Done():
			return
		case <-time.After(2 * s.options.OperationTimeout):
			if _, err := s.client.TopicPartitions(s.topic); err != nil {
				s.end(s.witness.explain(err))
			}
		}
	}
}

func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	outcomes := make([]northbound.Outcome, len(records))
	var answers []chan error
	for i := range records {
		answer := make(chan error, 1)
		answers = append(answers, answer)
		s.producer.SendAsync(ctx, message(&records[i]), func(_ pulsar.MessageID, _ *pulsar.ProducerMessage, err error) { answer <- err })
		if len(answer) > 0 { // The client refuses a message at once, and none may overtake it.
			err := <-answer
			if answer <- err; err != nil {
				break
			}
		}
	}
	for i := len(answers); i < len(records); i++ {
		outcomes[i].Verdict = northbound.Retry
	}
	for i, answer := range answers {
		select {
		case err := <-answer:
			outcomes[i] = s.judge(err)
		case <-ctx.Done():
			outcomes[i].Err = cmp.Or(context.Cause(s.life), s.witness.explain(errSilent))
			return outcomes
		}
	}
	return outcomes
}

func message(r *northbound.Record) *pulsar.ProducerMessage {
	m := &pulsar.ProducerMessage{Key: r.Key, Payload: r.Body, Properties: map[string]string{}}
	for name, value := range map[string]string{
		broker.HeaderID: r.ID + r.Occasion, broker.HeaderContentType: r.ContentType, broker.HeaderContentEncoding: r.ContentEncoding,
		northbound.HeaderFirst: r.First, northbound.HeaderLast: r.Last, northbound.HeaderProfile: r.Profile,
	} {
		if value != "" {
			m.Properties[name] = value
		}
	}
	return m
}

func (s *sink) judge(err error) northbound.Outcome {
	switch {
	case err == nil:
		return northbound.Outcome{Verdict: northbound.Accepted}
	case errors.Is(err, pulsar.ErrMessageTooLarge), errors.Is(err, pulsar.ErrMetaTooLarge):
		return northbound.Outcome{Verdict: northbound.BadMessage, Err: fmt.Errorf("%w: %w", northbound.ErrTooLarge, err)}
	}
	// The next Open finds out whether it takes a person.
	return northbound.Outcome{Verdict: northbound.Unknown, Err: err}
}

func (s *sink) Watch(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.life.Done():
		return context.Cause(s.life)
	}
}

func (s *sink) Close() error {
	s.end(nil)
	s.watcher.Wait()
	s.client.Close()
	return nil
}
