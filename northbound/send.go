package northbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// send offers the sink one window from the front of a load. delay is why the
// broker asks for patience, and err why the connection must end.
func (f *Forwarder) send(ctx context.Context, l *load) (delay, err error) {
	records, size := f.window(l)
	f.pace.spend(size)
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, f.pace.patience)
	defer cancel()
	outcomes := f.sink.Send(ctx, records)
	took := time.Since(began)
	if len(outcomes) != len(records) {
		return nil, fmt.Errorf("internal error: %d outcomes for %d records", len(outcomes), len(records))
	}

	dealtWith, delay, err := f.apply(l, records, outcomes)
	if dealtWith == size || dealtWith > 0 && err == nil {
		f.retry.Reset()
	}
	if err != nil {
		f.pace.failed(took)
		return nil, err
	}
	switch {
	case errors.Is(delay, ErrNeedsContext):
		if dealtWith > 0 || !f.stuck { // If it only ever asks, it is waited for.
			delay = nil
		}
		f.describeAgain(l)
		for _, other := range f.lanes {
			if &other.load != l {
				f.describeAgain(&other.load)
			}
		}
	case dealtWith == 0 && delay == nil:
		delay = errors.New("the broker took nothing")
	}
	f.stuck = dealtWith == 0
	f.pace.answered(size, dealtWith, took)
	f.up(delay)
	return delay, nil
}

// apply acts on the outcomes of a window. dealtWith is the size of the records
// that have left the queue.
func (f *Forwarder) apply(l *load, records []Record, outcomes []Outcome) (dealtWith int, delay, err error) {
	// Backwards, since the queue may grow, and so that the first cause is the one kept.
	for i, outcome := range slices.Backward(outcomes) {
		o, size := l.queue[i], records[i].Size()
		switch outcome.Verdict {
		case Accepted:
			f.conclude(l, o, outcome)
			dealtWith += size
		case BadMessage:
			if smaller := f.packer.Divide(o.Parcel, size, errors.Is(outcome.Err, ErrTooLarge)); smaller != nil {
				l.queue = slices.Replace(l.queue, i, i+1, enqueue(smaller)...)
			} else {
				f.conclude(l, o, outcome)
			}
			dealtWith += size
		case Retry:
			delay = cmp.Or(outcome.Err, delay)
		case BadConfig:
			err = &ConfigError{cmp.Or(outcome.Err, errors.New("the broker refuses all messages"))}
		default:
			if _, paused := errors.AsType[*ConfigError](err); !paused {
				err = cmp.Or(outcome.Err, err, errors.New("the broker did not answer"))
			}
		}
	}
	l.queue = slices.DeleteFunc(l.queue, func(o *outgoing) bool { return o.done })
	return dealtWith, delay, err
}

// window returns the records to send next, and their size.
func (f *Forwarder) window(l *load) (records []Record, size int) {
	var resends uint64
	for _, o := range l.queue[:min(len(l.queue), f.settings.MaxInFlight)] {
		record := o.record(l.profile)
		if len(records) > 0 && size+record.Size() > f.pace.window {
			break
		}
		records, size = append(records, record), size+record.Size()
		if o.tried {
			resends++
		}
		o.tried = true
	}
	f.update(func(s *Status) { s.Resends, s.Bytes = s.Resends+resends, s.Bytes+uint64(size) })
	return records, size
}
