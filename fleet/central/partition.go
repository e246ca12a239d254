package central

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taglift/taglift/internal/backoff"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/pipeline"
	"github.com/taglift/taglift/store"
	"github.com/taglift/taglift/stream"
)

// partition is one spell of a worker's ownership. After any error it is given up,
// and the next starts from the checkpoint, as after a crash.
type partition struct {
	*session
	id  partitionID
	log *slog.Logger

	claim    *claim
	state    checkpoint
	cascade  *pipeline.Cascade
	counted  stream.Counts // of the cascade, and already in the claim
	unpacker store.Unpacker
	renderer renderer
	output   *output
	consumer jetstream.Consumer
	behind   int64 // its share of the worker's waiting packets
}

// takeOver returns a partition that is ready to follow. A living owner has one lease's
// time to hand it back, which only spares a replay. stop ends that wait, and work all else.
func (s *session) takeOver(stop, work context.Context, id partitionID) (_ *partition, err error) {
	p := &partition{session: s, id: id, log: s.log.With("partition", id.String())}
	for patience := time.Now().Add(s.lease); ; {
		if p.claim, err = s.readClaim(stop, id); err != nil {
			return nil, err
		}
		if p.claim.Owner == s.name || !s.isAlive(p.claim.Owner) || time.Now().After(patience) {
			break
		}
		if err := backoff.Sleep(stop, s.pace()/4); err != nil {
			return nil, err
		}
	}
	former := p.claim.Owner
	p.claim.Owner = s.name
	if err := p.claim.write(work); err != nil {
		return nil, err
	}
	if err := p.restore(work); err != nil {
		return nil, err
	}
	if p.output, err = s.readOutput(work, id); err != nil {
		return nil, err
	}
	if err := p.save(work); err != nil {
		return nil, err
	}
	if err := p.output.fence(work); err != nil {
		return nil, err
	}
	if p.consumer, err = s.consumerOf(work, id, p.state.Sequence); err != nil {
		return nil, fmt.Errorf("reading its input: %w", err)
	}
	p.log.Info("took the partition", "from", former)
	return p, nil
}

func (p *partition) restore(ctx context.Context) (err error) {
	if p.state, err = p.claim.load(ctx); err != nil {
		return err
	}
	if p.state.InputID != p.inputID {
		p.state.InputID, p.state.Sequence = p.inputID, 0
	}
	if p.cascade, err = p.tier.Plan.Cascade(ctx, p.id.site, p.state.Cascade); err != nil {
		return fmt.Errorf("its checkpoint cannot be used: %w", err)
	} else if p.cascade.Discarded != nil {
		p.log.Warn("the windows and partial matches that were open are discarded", "reason", p.cascade.Discarded)
	}
	format := p.tier.options.Format
	p.renderer = renderer{
		Renderer: message.NewRenderer(format), format: format, maxBody: int(p.link.MaxPayload()) - headerRoom, context: &p.state.Context, fault: p.fault,
	}
	return nil
}

// follow computes results until stop ends, and then hands the partition back.
func (p *partition) follow(stop, work context.Context) error {
	reading, fail := context.WithCancelCause(work)
	defer fail(nil)
	defer p.setWaiting(0)
	inputs, every := make(chan jetstream.Msg), p.tier.options.CheckpointEvery
	p.running.Go(func() {
		fail(consume(reading, p.consumer, inputs))
		if info := p.consumer.CachedInfo(); info != nil {
			_ = p.js.DeleteConsumer(work, info.Stream, info.Name) // Otherwise it expires.
		}
	})
	due := time.NewTimer(rand.N(every)) // so that partitions that start together do not save together
	defer due.Stop()
	for saved := p.state.Sequence; stop.Err() == nil; {
		var err error
		select {
		case m := <-inputs:
			err = p.take(work, m)
		case <-due.C:
			if due.Reset(every); saved != p.state.Sequence {
				saved, err = p.state.Sequence, p.save(work)
			}
		case <-reading.Done():
			err = fmt.Errorf("reading its input: %w", context.Cause(reading))
		case <-stop.Done():
		}
		if err != nil {
			return err
		}
	}
	p.claim.Owner = ""
	return p.save(work)
}

// take stores all that one publish of the site brings about.
func (p *partition) take(ctx context.Context, m jetstream.Msg) error {
	meta, err := m.Metadata()
	if err != nil || meta.Sequence.Stream <= p.state.Sequence { // A replica that lags may start too early.
		return err
	}
	at := position{inputID: p.inputID, epoch: p.cascade.Epoch(), sequence: meta.Sequence.Stream}
	p.state.Sequence, p.claim.Arrived = at.sequence, meta.Timestamp
	p.setWaiting(int64(meta.NumPending))
	before := p.state.Input.Last
	s, err := p.state.Input.read(m.Headers(), m.Data(), &p.unpacker)
	if err != nil {
		p.fault(fmt.Errorf("message %d of the stream %s is left out: %w", at.sequence, p.stream("in"), err))
		return nil
	}
	if s.missed > 0 {
		p.fault(fmt.Errorf("%d of the site's messages never came, or expired before they were read", s.missed))
		s.messages = append(p.cascade.Gaps(before, s.messages[0].Received, "messages did not reach the central tier"), s.messages...)
	}
	if s.twin {
		p.fault(errors.New("two gateways send under this site's ID, and their readings are mixed; give each its own"))
	}
	if s.steps != nil {
		p.cascade.SetClockSteps(s.steps)
	}
	if p.partitions > 1 { // These stand for the messages of other assets.
		s.messages = slices.DeleteFunc(s.messages, func(m message.Message) bool { return len(m.Readings)+len(m.Quads) == 0 })
	}
	results := p.cascade.Step(s.messages, s.tick)
	if err := ctx.Err(); err != nil {
		return err
	}
	p.claim.Readings, p.claim.Missed = p.claim.Readings+s.readings, p.claim.Missed+s.missed
	p.readings.Add(s.readings)
	for i := range results {
		r := &results[i]
		if p.id.number > 0 && r.IsGap() { // The first partition passes it on.
			continue
		}
		for _, part := range p.renderer.render(r) {
			at.number++
			if err := p.output.write(ctx, r.ID.Stream, part, at); err != nil {
				return err
			}
		}
		p.claim.Results += uint64(max(len(r.Readings), 1))
	}
	return nil
}

// fault notes what is lost, and does not hold the partition up.
func (p *partition) fault(err error) {
	if err.Error() != p.claim.LastFault || time.Since(p.claim.FaultedAt) > time.Hour {
		p.log.Warn(err.Error())
	}
	p.countFaults(1, err.Error())
}

func (p *partition) countFaults(n uint64, last string) {
	p.claim.Faults, p.claim.LastFault, p.claim.FaultedAt = p.claim.Faults+n, fmt.Sprintf("%.500s", last), time.Now()
	p.faults.Add(n)
}

func (p *partition) setWaiting(packets int64) {
	p.waiting.Add(packets - p.behind)
	p.behind = packets
}

func (p *partition) save(ctx context.Context) (err error) {
	n, c := p.cascade.Counts(), p.claim
	if c.Late += n.Late - p.counted.Late; n.Errors > p.counted.Errors {
		p.countFaults(n.Errors-p.counted.Errors, n.LastError)
	}
	if p.counted = n; p.state.Input.Last != 0 {
		c.Through = time.Unix(0, p.state.Input.Last).UTC()
	}
	state := p.state
	if state.Cascade, err = p.cascade.Snapshot(); err != nil {
		return err
	}
	p.state.Cascade = nil
	return c.save(ctx, &state)
}
