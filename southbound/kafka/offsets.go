package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/taglift/taglift/broker/kafka"
	"github.com/taglift/taglift/southbound/internal/consume"
)

// The times that stand for a partition's ends.
const latest, earliest = -1, -2

// offsets has one for each partition.
type offsets map[int32]int64

// locate settles where each partition is read from, so that "latest" is a fixed
// place even if no record follows before a restart. resumed says that the
// partitions still hold every position that the source had.
func (s *source) locate(ctx context.Context) (count int, resumed bool, err error) {
	client, err := s.dialer.Connect(ctx)
	if err != nil {
		return 0, false, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, consume.Patience)
	defer cancel()
	partitions, id, err := s.describe(ctx, client)
	if err != nil {
		return 0, false, err
	}
	a := &admin{ctx: ctx, client: client, topic: s.topic, id: id, partitions: partitions}
	first, end, known := a.list(earliest), a.list(latest), s.next
	if s.Mode != consume.Live {
		known = a.committed(s.Name)
	}
	resumed = len(known) > 0
	next := a.starts(s.Start, first, end)
	for _, p := range partitions {
		switch at, ok := known[p]; {
		case ok && at >= first[p] && at <= end[p] && (s.Mode != consume.Live || id == s.topicID):
			next[p] = at
		case len(known) > 0: // A new partition, or one that has lost the position.
			next[p], resumed = first[p], resumed && !ok
		}
	}
	if s.Mode != consume.Live && len(known) == 0 {
		a.commit(s.Name, next)
	}
	if a.err != nil {
		return 0, false, kafka.Explain(a.err)
	}
	s.next, s.topicID = next, id
	return len(partitions), resumed, nil
}

func (s *source) describe(ctx context.Context, client *kgo.Client) (partitions []int32, id [16]byte, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &s.topic}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, id, kafka.Explain(err)
	}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return nil, id, fmt.Errorf("topic %q: %w", s.topic, kafka.Explain(err))
		}
		for _, p := range topic.Partitions {
			partitions = append(partitions, p.Partition)
		}
		id = topic.TopicID
	}
	return partitions, id, nil
}

// admin asks about a topic's offsets. It keeps the first error.
type admin struct {
	ctx        context.Context
	client     *kgo.Client
	topic      string
	id         [16]byte
	partitions []int32
	err        error
}

func (a *admin) fail(err error) { a.err = cmp.Or(a.err, err) }

func (a *admin) starts(start consume.Start, first, end offsets) offsets {
	next := offsets{}
	if !start.Time.IsZero() {
		next = a.list(start.Time.UnixMilli())
	}
	offset, _ := strconv.ParseInt(start.Offset, 10, 64) // It has been checked, and is 0 if there is none.
	for _, p := range a.partitions {
		if start.Latest || next[p] < 0 {
			next[p] = end[p]
		} else if start.Time.IsZero() {
			next[p] = min(max(offset, first[p]), end[p])
		}
	}
	return next
}

// list returns each partition's first offset from a time on, or -1.
func (a *admin) list(unixMilli int64) offsets {
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: a.topic}}
	for _, p := range a.partitions {
		one := kmsg.NewListOffsetsRequestTopicPartition()
		one.Partition, one.Timestamp = p, unixMilli
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, one)
	}
	found := offsets{}
	response, err := request.RequestWith(a.ctx, a.client)
	if a.fail(err); err != nil {
		return found
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			a.fail(kerr.ErrorForCode(p.ErrorCode))
			found[p.Partition] = p.Offset
		}
	}
	return found
}

func (a *admin) committed(group string) offsets {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = group, []kmsg.OffsetFetchRequestTopic{{Topic: a.topic, Partitions: a.partitions}}
	found := offsets{}
	response, err := request.RequestWith(a.ctx, a.client)
	if a.fail(err); err != nil {
		return found
	}
	if err := kerr.ErrorForCode(response.ErrorCode); !errors.Is(err, kerr.GroupIDNotFound) {
		a.fail(err)
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if a.fail(kerr.ErrorForCode(p.ErrorCode)); p.Offset >= 0 {
				found[p.Partition] = p.Offset
			}
		}
	}
	return found
}

// commit gives a new group its start. The broker refuses that if another
// member has been quicker, which has then done the same.
func (a *admin) commit(group string, next offsets) {
	if a.err != nil {
		return
	}
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.Topics = group, []kmsg.OffsetCommitRequestTopic{{Topic: a.topic, TopicID: a.id}}
	for p, offset := range next {
		one := kmsg.NewOffsetCommitRequestTopicPartition()
		one.Partition, one.Offset = p, offset
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, one)
	}
	response, err := request.RequestWith(a.ctx, a.client)
	if a.fail(err); err != nil {
		return
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); !errors.Is(err, kerr.UnknownMemberID) && !errors.Is(err, kerr.RebalanceInProgress) {
				a.fail(err)
			}
		}
	}
}
