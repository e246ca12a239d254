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
	"github.com/taglift/taglift/internal/quantity"
	"github.com/taglift/taglift/northbound"
)

const (
	// The bounds of a call. Kinesis takes 10 MiB, but its stand-ins take less.
	callRecords = 500
	callBytes   = 4 << 20
	// mostMessages is more than the forwarder ever offers.
	mostMessages = 1 << 20
	// sendTime is how long Send goes on starting calls, so that a stop is prompt.
	sendTime = 1500 * time.Millisecond
	// mostCondemned invalid records in a row are taken for a fault of the server.
	mostCondemned = 32
)

var errPaced = errors.New("waiting for a shard that is at its limit")

// queue is the records of one key that have no outcome yet.
type queue struct {
	key      string
	records  []northbound.Record
	outcomes []*northbound.Outcome
}

// settle gives the first n records their outcome. Unless they were accepted, the
// rest are held back, since a record that failed may come again, whole or split.
func (q *queue) settle(n int, o northbound.Outcome) {
	for _, outcome := range q.outcomes[:n] {
		*outcome = o
	}
	if o.Verdict != northbound.Accepted {
		n = len(q.records)
	}
	q.records, q.outcomes = q.records[n:], q.outcomes[n:]
}

func byKey(records []northbound.Record, outcomes []northbound.Outcome) (queues []*queue) {
	index := map[string]*queue{}
	for i, r := range records {
		q := index[r.Key]
		if q == nil {
			q = &queue{key: partitionKey(r.Key)}
			index[r.Key], queues = q, append(queues, q)
		}
		q.records, q.outcomes = append(q.records, r), append(q.outcomes, &outcomes[i])
	}
	return queues
}

// entry is a Kinesis record, made of the first n records of a queue.
type entry struct {
	*queue
	n    int
	data []byte
}

func (e entry) size() int { return len(e.key) + len(e.data) }

// Send makes one call after another. A call keeps no order among its entries, and
// they fail independently, so it has at most one for each key.
func (s *sink) Send(ctx context.Context, records []northbound.Record) []northbound.Outcome {
	all := func(o northbound.Outcome) []northbound.Outcome {
		return slices.Repeat([]northbound.Outcome{o}, len(records))
	}
	if o := s.check(ctx); o.Err != nil {
		return all(o)
	}
	if s.replaced {
		s.replaced = false
		return all(northbound.Outcome{Verdict: northbound.Retry, Err: northbound.ErrNeedsContext})
	}
	outcomes := all(northbound.Outcome{Verdict: northbound.Retry})
	queues, until := s.screen(byKey(records, outcomes)), time.Now().Add(sendTime)
	for first := true; len(queues) > 0 && (first || time.Now().Before(until)); first = false {
		if due := s.soonest(queues); due.After(until) || backoff.Sleep(ctx, time.Until(due)) != nil {
			if first {
				queues[0].settle(1, northbound.Outcome{Verdict: northbound.Retry, Err: errPaced})
			}
			break
		}
		if !s.put(ctx, s.plan(queues)) {
			break
		}
		queues = s.screen(queues)
	}
	return outcomes
}

// screen refuses a queue's next record if it would fail a whole call, and
// returns the queues that still have something to send.
func (s *sink) screen(queues []*queue) []*queue {
	return slices.DeleteFunc(queues, func(q *queue) bool {
		if len(q.records) > 0 {
			if size := len(q.key) + s.joiner.size(&q.records[0]); size > s.limit {
				q.settle(1, outcome(northbound.BadMessage, "%w: %d bytes, and stream %s takes %s",
					northbound.ErrTooLarge, size, s.StreamName, quantity.Size(int64(s.limit))))
			}
		}
		return len(q.records) == 0
	})
}

// soonest returns when the first of the queues' shards can take more.
func (s *sink) soonest(queues []*queue) time.Time {
	due := func(q *queue) time.Time { return s.pace.shardOf(q.key).due }
	return due(slices.MinFunc(queues, func(a, b *queue) int { return due(a).Compare(due(b)) }))
}

// plan fills a call, with a turn for each shard that is ready. A record that is
// larger than a turn has its shard to itself.
func (s *sink) plan(queues []*queue) (entries []entry) {
	now, bytes, most := time.Now(), callBytes, s.most
	used := map[*shard]time.Duration{}
	for _, q := range queues {
		shard := s.pace.shardOf(q.key)
		next, room := len(q.key)+s.joiner.size(&q.records[0]), shard.room(turn-used[shard])
		if shard.due.After(now) || used[shard] > 0 && next > room || len(entries) > 0 && next > bytes {
			continue
		}
		e := entry{queue: q, n: 1}
		if s.Pack {
			e.n = min(len(q.records), most)
		}
		e.data, e.n = s.joiner.join(q.records[:e.n], min(room, bytes, usualLimit)-len(q.key))
		used[shard] += shard.cost(e.size())
		entries, bytes, most = append(entries, e), bytes-e.size(), most-e.n
		if len(entries) == callRecords || most == 0 {
			break
		}
	}
	return entries
}

// put makes a call, settles its entries, and reports whether another may follow.
func (s *sink) put(ctx context.Context, entries []entry) (more bool) {
	call := &kinesis.PutRecordsInput{StreamName: &s.StreamName}
	for _, e := range entries {
		call.Records = append(call.Records, types.PutRecordsRequestEntry{PartitionKey: &e.key, Data: e.data})
	}
	sent := time.Now()
	answer, err := s.client.PutRecords(ctx, call)
	var failure northbound.Outcome // of the whole call
	if err != nil {
		failure = judge(err)
	} else if len(answer.Records) != len(entries) {
		failure = outcome(northbound.Unknown, "the server answered for %d records of %d", len(answer.Records), len(entries))
	}
	if failure.Verdict == northbound.BadMessage {
		return s.narrow(entries, failure)
	}
	more = true
	slowed := map[*shard]bool{}
	for i, e := range entries {
		o := failure
		if o.Err == nil {
			o = judgeResult(answer.Records[i])
		}
		if o.Verdict == northbound.Accepted {
			s.pace.accepted(e.key, aws.ToString(answer.Records[i].ShardId), sent, e.size())
			s.condemned = 0
		} else if shard := s.pace.shardOf(e.key); throttled(o) && !slowed[shard] {
			shard.throttled(time.Now())
			slowed[shard] = true
		}
		e.settle(e.n, o)
		more = more && o.Verdict == northbound.Accepted
	}
	if more {
		s.most = min(s.most+s.most/4+1, mostMessages)
	}
	return more
}

// narrow acts on a call that was refused for something in it. It halves the next
// one, until the record at fault is alone.
func (s *sink) narrow(entries []entry, failure northbound.Outcome) (more bool) {
	var n int
	for _, e := range entries {
		n += e.n
	}
	if n > 1 {
		s.most = n / 2
		return true
	}
	switch {
	case s.condemned == mostCondemned:
		failure = outcome(northbound.BadConfig, "the server refuses every record: %w", failure.Err)
	case !errors.Is(failure.Err, northbound.ErrTooLarge):
		s.condemned++
	}
	entries[0].settle(1, failure)
	return false
}

// judgeResult says what became of one entry of a call that succeeded.
func judgeResult(result types.PutRecordsResultEntry) northbound.Outcome {
	switch code := aws.ToString(result.ErrorCode); {
	case code != "":
		o := judge(brokerkinesis.ExplainRecord(code, aws.ToString(result.ErrorMessage)))
		if o.Verdict == northbound.BadMessage { // It may hold many messages, and Kinesis names none.
			o.Verdict = northbound.Retry
		}
		return o
	case aws.ToString(result.SequenceNumber) == "":
		return outcome(northbound.Unknown, "the server gave a record neither a sequence number nor an error")
	}
	return northbound.Outcome{Verdict: northbound.Accepted}
}
