package kinesis

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	brokerkinesis "github.com/taglift/taglift/broker/kinesis"
	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/northbound"
)

const (
	// answerTimeout bounds the wait for the answer to a short request.
	answerTimeout = 10 * time.Second
	// maxAnswer is several times the answer to the largest call.
	maxAnswer = 1 << 20
)

type sink struct {
	options
	dialer     *brokerkinesis.Dialer
	key        *northbound.Key
	checkEvery time.Duration
	joiner     *joiner

	// These are set while the sink is open.
	client  *brokerkinesis.Client
	checked time.Time
	limit   int // of a record with its key

	// These last from one Open to the next.
	pace     *pace
	created  time.Time // the stream's
	replaced bool      // by a stream that lacks the context
	// most bounds the forwarder's records in a call. It shrinks to find the one
	// for which calls are refused.
	most int
	// condemned counts the records found invalid since one was accepted.
	condemned int
}

// Open does not try PutRecords with DryRun: a stand-in for Kinesis that does not
// know the flag would store the record.
func (s *sink) Open(ctx context.Context) (_ northbound.Traits, err error) {
	if s.client, err = s.dialer.Connect(ctx, maxAnswer); err != nil {
		return northbound.Traits{}, asError(judge(err))
	}
	if o := s.describe(ctx); o.Err != nil {
		s.Close()
		return northbound.Traits{}, asError(o)
	}
	// Even where a stream takes larger records, its shards take them no faster.
	return northbound.Traits{MaxRecord: usualLimit - s.joiner.labelSize(), Key: s.key}, nil
}

// describe learns what the stream is like. The result has an Err if the stream
// cannot be written to.
func (s *sink) describe(ctx context.Context) northbound.Outcome {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answer, err := s.client.DescribeStreamSummary(ctx, &kinesis.DescribeStreamSummaryInput{StreamName: &s.StreamName})
	if err != nil {
		o := judge(err)
		if o.Verdict == northbound.BadMessage {
			o.Verdict = northbound.BadConfig
		}
		return o
	}
	stream := answer.StreamDescriptionSummary
	if stream == nil {
		return outcome(northbound.BadConfig, "the server does not answer as Kinesis does; check the endpoint")
	}
	ignoresKeys := stream.RecordDistributionStrategy == types.RecordDistributionStrategyAuto
	switch {
	case stream.StreamStatus == types.StreamStatusCreating:
		return outcome(northbound.Unknown, "stream %s is still being created", s.StreamName)
	case stream.StreamStatus == types.StreamStatusDeleting:
		return outcome(northbound.BadConfig, "stream %s is being deleted", s.StreamName)
	case ignoresKeys && !s.AllowUnordered:
		return outcome(northbound.BadConfig, "stream %s ignores partition keys, so it keeps no order; "+
			"set its record distribution strategy to USER_PARTITION_KEY, or set allow_unordered: true", s.StreamName)
	case ignoresKeys:
		s.pace.pool(max(int(aws.ToInt32(stream.OpenShardCount)), 1))
	default:
		s.pace.pool(0)
	}
	created := aws.ToTime(stream.StreamCreationTimestamp)
	s.replaced = s.replaced || !s.created.IsZero() && !s.created.Equal(created)
	s.created, s.checked = created, time.Now()
	s.limit = min(max(int(aws.ToInt32(stream.MaxRecordSizeInKiB)), usualLimit>>10), highestLimit>>10) << 10
	return northbound.Outcome{}
}

// check describes the stream again if that is due. A busy server is no failure,
// as the call has a quota of its own, which the whole account shares.
func (s *sink) check(ctx context.Context) northbound.Outcome {
	if time.Since(s.checked) >= s.checkEvery {
		if o := s.describe(ctx); o.Verdict != northbound.Retry {
			return o
		}
		s.checked = time.Now()
	}
	return northbound.Outcome{}
}

func (s *sink) Watch(ctx context.Context) error {
	for backoff.Sleep(ctx, s.checkEvery-time.Since(s.checked)) == nil {
		if o := s.check(ctx); o.Err != nil && ctx.Err() == nil {
			return asError(o)
		}
	}
	return nil
}

func (s *sink) Close() error {
	s.client.Close()
	return nil
}
