package redis

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/taglift/taglift/broker"
	"github.com/taglift/taglift/broker/redis"
	"github.com/taglift/taglift/northbound"
	"github.com/taglift/taglift/northbound/internal/link"
)

const (
	// clockSlack is how far the gateway's clock may be ahead of the server's,
	// when a time has to serve for a bookmark.
	clockSlack = time.Hour
	// An entry is read with its payload, so a page is short and has long to arrive.
	pageSize    = 32
	pageTimeout = time.Minute
	// noEntry is before the ID of every entry.
	noEntry = "0-0"
)

var entryID = regexp.MustCompile(`^\d{1,19}-\d{1,19}$`)

// oneStream is a sink whose key never varies, so that it can read back what the
// server holds.
type oneStream struct {
	*sink
	name  string
	log   *slog.Logger
	blind bool // the login may not read the stream
	// emptied says that the server has lost what it held, with the contexts.
	emptied bool
}

func (s *oneStream) Open(ctx context.Context) (northbound.Traits, error) {
	traits, err := s.sink.Open(ctx)
	if err != nil {
		return traits, err
	}
	defer s.client.Guard(ctx)()
	newest, err := s.client.XRevRangeN(ctx, s.name, "+", "-", 1).Result()
	switch {
	case len(newest) > 0:
		s.last = newest[0].ID
	case err == nil:
		s.emptied, s.last = s.emptied || s.last != noEntry, noEntry
	}
	if err = s.readError(err); err != nil {
		s.Close()
	}
	return traits, err
}

func (s *oneStream) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	if !s.emptied {
		return s.sink.Send(ctx, records)
	}
	outcomes := link.HeldBack(len(records))
	outcomes[0].Err, s.emptied = northbound.ErrNeedsContext, false
	return outcomes
}

// readError lets the sink go on without the right to read.
func (s *oneStream) readError(err error) error {
	was := s.blind
	if s.blind = redis.Code(err) == "NOPERM"; s.blind && !was {
		s.log.Warn("the stream cannot be read back, so a lost link or a crash may repeat messages; allow XRANGE and XREVRANGE", "error", err)
	}
	if err == nil || s.blind {
		return nil
	}
	return link.Failure(fmt.Errorf("stream %q: %w", s.name, redis.Explain(err)))
}

// Bookmark is the ID of an entry.
func (s *oneStream) Bookmark() string {
	if s.blind {
		return ""
	}
	return s.last
}

func (s *oneStream) ReadBack(ctx context.Context, _, bookmark string, received time.Time, found func(northbound.Held)) error {
	from := "(" + bookmark
	if !entryID.MatchString(bookmark) {
		from = strconv.FormatInt(max(received.Add(-clockSlack).UnixMilli(), 0), 10)
	}
	for !s.blind {
		entries, err := s.page(ctx, from)
		if err != nil || len(entries) == 0 {
			return s.readError(err)
		}
		for _, entry := range entries {
			id, _ := entry.Values[broker.HeaderID].(string)
			manifest, _ := entry.Values[northbound.HeaderManifest].(string)
			found(northbound.Held{ID: id, Manifest: manifest, Bookmark: entry.ID})
			from = "(" + entry.ID
		}
	}
	return nil
}

func (s *oneStream) page(ctx context.Context, from string) ([]goredis.XMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	defer s.client.Guard(ctx)()
	return s.client.XRangeN(ctx, s.name, from, s.last, pageSize).Result()
}
