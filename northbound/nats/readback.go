package nats

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	brokernats "github.com/taglift/taglift/broker/nats"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

const (
	// clockSlack is how far the gateway's clock may be ahead of the server's,
	// when a time has to serve for a bookmark.
	clockSlack = time.Hour
	fetchSize  = 256
)

// Bookmark is the stream's time of creation, which tells it from an earlier one
// of its name, and a sequence number.
func (s *stream) Bookmark() string {
	if s.info == nil {
		return ""
	}
	return s.bookmark(s.last)
}

func (s *stream) bookmark(sequence uint64) string {
	return s.identity() + strconv.FormatUint(sequence, 10)
}

func (s *stream) identity() string { return strconv.FormatInt(s.info.Created.UnixNano(), 10) + ":" }

// ReadBack reads the headers under the sink's subjects, through a short-lived consumer.
func (s *stream) ReadBack(ctx context.Context, name, bookmark string, received time.Time, found func(northbound.Held)) error {
	if s.info == nil || s.info.Config.Retention != jetstream.LimitsPolicy || s.info.State.Msgs == 0 {
		return nil
	}
	config := jetstream.ConsumerConfig{
		AckPolicy: jetstream.AckNonePolicy, HeadersOnly: true, MemoryStorage: true, InactiveThreshold: time.Minute,
	}
	if s.info.Config.SubjectTransform == nil {
		config.FilterSubject = s.subject.forStream(name)
	}
	if limit := s.info.Config.ConsumerLimits.InactiveThreshold; limit > 0 {
		config.InactiveThreshold = min(limit, config.InactiveThreshold)
	}
	digits, ours := strings.CutPrefix(bookmark, s.identity())
	if after, err := strconv.ParseUint(digits, 10, 64); !ours || err != nil {
		since := received.Add(-clockSlack)
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &since
	} else if after < s.last {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, after+1
	} else {
		return nil
	}
	err := s.consume(ctx, config, found)
	if errors.Is(err, nats.ErrPermissionViolation) || brokernats.Refused(err) {
		s.cannotReadBack(err)
		return nil
	}
	return link.Failure(err)
}

func (s *stream) consume(ctx context.Context, config jetstream.ConsumerConfig, found func(northbound.Held)) error {
	var consumer jetstream.Consumer
	err := s.link.Ask(ctx, func(ctx context.Context) (err error) {
		consumer, err = s.handle.CreateConsumer(ctx, config)
		return err
	})
	if err != nil {
		return err
	}
	r := reading{stream: s, consumer: consumer, pending: consumer.CachedInfo().NumPending, found: found}
	for r.pending > 0 && err == nil {
		err = s.link.Ask(ctx, r.fetch)
	}
	if err == nil { // Otherwise, or if this fails, it expires by itself.
		_ = s.link.Ask(ctx, func(ctx context.Context) error { return s.handle.DeleteConsumer(ctx, consumer.CachedInfo().Name) })
	}
	return err
}

// reading is a ReadBack under way.
type reading struct {
	stream   *stream
	consumer jetstream.Consumer
	found    func(northbound.Held)
	pending  uint64 // of those that the stream held at the start
	count    uint64
}

func (r *reading) fetch(ctx context.Context) error {
	want := min(r.pending, fetchSize)
	batch, err := r.consumer.Fetch(int(want), jetstream.FetchContext(ctx))
	if err != nil {
		return err
	}
	for m := range batch.Messages() {
		meta, err := m.Metadata()
		if err != nil {
			return err
		}
		if r.count++; meta.Sequence.Consumer != r.count {
			return fmt.Errorf("the server left out a message before number %d", meta.Sequence.Stream)
		}
		r.found(northbound.Held{
			ID: m.Headers().Get(nats.MsgIdHdr), Manifest: m.Headers().Get(northbound.HeaderManifest),
			Bookmark: r.stream.bookmark(meta.Sequence.Stream),
		})
		if want, r.pending = want-1, min(r.pending-1, meta.NumPending); want == 0 || r.pending == 0 {
			return nil
		}
	}
	if err := batch.Error(); err != nil {
		return err
	}
	return brokernats.ErrSilent
}
