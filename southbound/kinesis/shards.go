package kinesis

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	brokerkinesis "github.com/taglift/taglift/broker/kinesis"
	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// minPause keeps within a shard's five reads a second.
const minPause = 200 * time.Millisecond

// link reads the shards in turn. It reads a shard's parents to their end first,
// which keeps each key's order across a split or a merge.
type link struct {
	*source
	out    *southbound.Output
	client *brokerkinesis.Client
	opened time.Time
	shards []*shard
	ended  map[string]bool
}

type shard struct {
	id       string
	parents  [2]string
	at       string // the sequence number to start at, while there is no position
	iterator *string
	due      time.Time
}

func (l *link) find(id string) *shard {
	if i := slices.IndexFunc(l.shards, func(s *shard) bool { return s.id == id }); i >= 0 {
		return l.shards[i]
	}
	return nil
}

// listShards adds those that are new.
func (l *link) listShards(ctx context.Context) error {
	for input := (&kinesis.ListShardsInput{StreamName: &l.stream}); ; {
		page, err := l.client.ListShards(ctx, input)
		if err != nil {
			return explain(err)
		}
		for _, s := range page.Shards {
			if id := aws.ToString(s.ShardId); l.find(id) == nil {
				l.shards = append(l.shards, &shard{id: id, parents: [2]string{aws.ToString(s.ParentShardId), aws.ToString(s.AdjacentParentShardId)}})
			}
		}
		if input = (&kinesis.ListShardsInput{NextToken: page.NextToken}); page.NextToken == nil {
			break
		}
	}
	if len(l.shards) == 0 {
		return errors.New("the stream has no shards yet")
	}
	return nil
}

// next returns the shard that is due first, or nil if all have ended.
func (l *link) next() (next *shard) {
	unread := func(id string) bool { return !l.ended[id] && l.find(id) != nil }
	for _, s := range l.shards {
		if !l.ended[s.id] && (next == nil || s.due.Before(next.due)) && !slices.ContainsFunc(s.parents[:], unread) {
			next = s
		}
	}
	return next
}

func (l *link) Receive(ctx context.Context, take func(*consume.Message[mark]) error) error {
	s := l.next()
	if s == nil {
		return errors.New("every shard has ended")
	}
	if err := backoff.Sleep(ctx, time.Until(s.due)); err != nil {
		return err
	}
	page, err := l.read(ctx, s)
	s.due = time.Now().Add(l.every)
	if _, expired := errors.AsType[*types.ExpiredIteratorException](err); expired {
		s.iterator = nil
		return nil
	} else if err != nil && brokerkinesis.Explain(err).Kind == brokerkinesis.Throttled {
		l.out.Count("throttled", 1)
		return nil
	} else if err != nil {
		return explain(err)
	}
	if len(page.Records) > 0 || aws.ToInt64(page.MillisBehindLatest) > 0 {
		s.due = time.Now().Add(minPause)
	}
	for i := range page.Records {
		if err := l.hand(s, &page.Records[i], take); err != nil {
			return err
		}
	}
	if s.iterator = page.NextShardIterator; s.iterator != nil {
		return nil
	}
	l.ended[s.id] = true
	ctx, cancel := context.WithTimeout(ctx, consume.Patience)
	defer cancel()
	return l.listShards(ctx)
}

func (l *link) read(ctx context.Context, s *shard) (*kinesis.GetRecordsOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*consume.Patience) // A full answer is large.
	defer cancel()
	if s.iterator == nil {
		input := &kinesis.GetShardIteratorInput{StreamName: &l.stream, ShardId: &s.id, ShardIteratorType: types.ShardIteratorTypeTrimHorizon}
		switch p := l.marks.Taken[s.id]; {
		case p.After != "":
			input.ShardIteratorType, input.StartingSequenceNumber = types.ShardIteratorTypeAfterSequenceNumber, &p.After
		case s.at != "":
			input.ShardIteratorType, input.StartingSequenceNumber = types.ShardIteratorTypeAtSequenceNumber, &s.at
		case !p.Time.IsZero():
			input.ShardIteratorType, input.Timestamp = types.ShardIteratorTypeAtTimestamp, &p.Time
		}
		answer, err := l.client.GetShardIterator(ctx, input)
		if err != nil {
			return nil, err
		}
		s.iterator = answer.ShardIterator
	}
	return l.client.GetRecords(ctx, &kinesis.GetRecordsInput{ShardIterator: s.iterator})
}

func (l *link) Commit(_ context.Context, marks []mark) error {
	l.marks.Save(marks, l.out)
	return nil
}

func (l *link) Close() { l.client.Close() }
