// Package kinesis reads from Amazon Kinesis Data Streams.
package kinesis

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	brokerkinesis "github.com/taglift/taglift/broker/kinesis"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/internal/consume"
	"github.com/taglift/taglift/southbound/payload"
)

// maxAnswer has room for the 10 MiB of a read, in Base64.
const maxAnswer = 16 << 20

// Connector returns the source type "kinesis".
func Connector() southbound.Connector {
	return southbound.Connector{Type: "kinesis", New: newSource, Listens: true, Datasource: "stream_name"}
}

// The embedded structs need different names.
type (
	brokerOptions  = brokerkinesis.Options
	consumeOptions = consume.Options
)

type options struct {
	brokerOptions
	consumeOptions
	// Every is the pause before a shard that had nothing more is asked again.
	Every time.Duration `yaml:"every"`
}

// position is where a shard is read from: after a sequence number, or else from
// a time, or else from its start.
type position struct {
	After string    `json:"after,omitempty"`
	Time  time.Time `json:"time,omitzero"` // with After, when that record arrived
}

type mark = consume.Mark[position]

type source struct {
	consume.Source[mark]
	dialer *brokerkinesis.Dialer
	stream string
	every  time.Duration
	marks  *consume.Marks[position]
}

func newSource(setup southbound.Setup) southbound.Source {
	o, report := options{Every: time.Second}, setup.Options
	report.Decode(&o)
	if o.Every < minPause || o.Every > time.Minute {
		report.Errorf("every", "must be from %v to 1m", minPause)
	}
	s := &source{dialer: o.Dialer(report, setup.Site), stream: o.StreamName, every: o.Every}
	s.Plan, s.Open, s.CommitEvery = o.Plan(setup, nil, consume.Offsets{Pattern: `\d{1,129}`, Example: "a sequence number"}), s.open, consume.SaveEvery
	s.marks = consume.NewMarks[position](setup, s.Plan)
	return s
}

func (s *source) open(ctx context.Context, out *southbound.Output) (_ consume.Link[mark], resumed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, consume.Patience)
	defer cancel()
	l := &link{source: s, out: out, opened: time.Now(), ended: map[string]bool{}}
	if l.client, err = s.dialer.Connect(ctx, maxAnswer); err != nil {
		return nil, false, explain(err)
	}
	if resumed, err = l.attach(ctx); err != nil {
		l.Close()
		return nil, false, err
	}
	return l, resumed, nil
}

func (l *link) attach(ctx context.Context) (resumed bool, err error) {
	answer, err := l.client.DescribeStreamSummary(ctx, &kinesis.DescribeStreamSummaryInput{StreamName: &l.stream})
	if err != nil {
		return false, explain(err)
	}
	stream := answer.StreamDescriptionSummary
	if stream == nil {
		return false, errors.New("the server does not answer as Kinesis does; check the endpoint")
	}
	if err := l.listShards(ctx); err != nil {
		return false, err
	}
	replaced := len(l.marks.Taken) > 0
	resumed = l.marks.Use(fmt.Sprint(aws.ToString(stream.StreamARN), " ", aws.ToTime(stream.StreamCreationTimestamp).UnixMilli()), l.out)
	l.marks.Forget(func(id string) bool { return l.find(id) == nil })
	if !resumed {
		return false, l.begin(replaced)
	}
	// Records may have expired unread if the newest one that was read has.
	oldest := time.Now().Add(-time.Duration(aws.ToInt32(stream.RetentionPeriodHours)) * time.Hour)
	for _, p := range l.marks.Taken {
		if p.Time.IsZero() || p.Time.After(oldest) {
			return true, nil
		}
	}
	return false, nil
}

// begin gives each shard its start, and saves that: "latest" must not move on
// at a restart. Shards that appear later are read from their beginning.
func (l *link) begin(replaced bool) error {
	var start position
	switch {
	case replaced:
	case l.Start.Latest:
		start.Time = l.opened
	case l.Start.Offset != "" && len(l.shards) > 1:
		return &southbound.Fault{Step: southbound.StepFirstValue, Remedy: "give a time as start",
			Err: fmt.Errorf("a sequence number belongs to one shard, and the stream has %d", len(l.shards))}
	case l.Start.Offset != "":
		l.shards[0].at = l.Start.Offset
		return nil
	default:
		start.Time = l.Start.Time
	}
	var marks []mark
	for _, s := range l.shards {
		l.marks.Taken[s.id], marks = start, append(marks, mark{Part: s.id, Position: start})
	}
	l.marks.Save(marks, l.out)
	return nil
}

func explain(err error) error {
	e := brokerkinesis.Explain(err)
	if e.Kind == brokerkinesis.Refused || e.Kind == brokerkinesis.Invalid {
		return &southbound.Fault{Step: southbound.StepLogin, Err: e}
	}
	return e
}

// label starts each message that a gateway's sink has packed into a record.
const label = "# " + message.Namespace

// hand yields a record's messages. Only the last moves the position on.
func (l *link) hand(s *shard, r *types.Record, take func(*consume.Message[mark]) error) error {
	arrived := aws.ToTime(r.ApproximateArrivalTimestamp)
	for rest, more := r.Data, true; more; {
		m := &consume.Message[mark]{Receipt: mark{Part: s.id, Position: l.marks.Taken[s.id]}}
		m.Body = payload.Body{Address: l.stream, Data: rest, Time: arrived}
		m.Event.Redelivered = l.Mode == consume.Resume && arrived.Before(l.opened)
		(*payload.Properties)(&m.Event.Properties).Add("key", aws.ToString(r.PartitionKey))
		if more = false; bytes.HasPrefix(rest, []byte(label)) {
			if end := bytes.Index(rest, []byte("\n"+label)); end >= 0 {
				m.Body.Data, rest, more = rest[:end+1], rest[end+1:], true
			}
			id, _, _ := bytes.Cut(m.Body.Data[len("# "):], []byte("\n"))
			m.Body.ID = string(id)
		}
		if !more {
			m.Receipt.Position = position{aws.ToString(r.SequenceNumber), arrived}
		}
		if err := take(m); err != nil {
			return err
		}
		l.marks.Taken[s.id] = m.Receipt.Position
	}
	return nil
}
