package opcua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/southbound/opcua/internal/datatype"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
	"github.com/taglift/taglift/tag"
)

const (
	// maxMembers bounds the members of one node, beside those that the table names.
	maxMembers = 4096
	// maxBatch is how many readings are gathered before they are emitted.
	maxBatch = 1 << 14
)

// batch is the readings that wait to be emitted.
type batch struct {
	// resent are those of a subscription that is catching up. Like first, each
	// item's present value after a break, they may have been stored before.
	resent, first []tag.Reading
	fresh         []tag.Reading
}

// flush emits the batch. An item's first value precedes its others, so the order
// of each item is kept. ack, if set, is called when all is on disk.
func (r *reader) flush(ctx context.Context, ack func()) error {
	b := r.batch
	r.batch = batch{b.resent[:0], b.first[:0], b.fresh[:0]}
	if len(b.resent) > 0 {
		if err := r.out.Emit(ctx, southbound.Event{Readings: b.resent, Redelivered: true}); err != nil {
			return err
		}
	}
	if len(b.first) > 0 {
		if err := r.out.Emit(ctx, southbound.Event{Readings: b.first, Current: true}); err != nil {
			return err
		}
	}
	if len(b.fresh) == 0 && ack == nil {
		return nil
	}
	return r.out.Emit(ctx, southbound.Event{Readings: b.fresh, Ack: ack})
}

// take adds an item's new value to the batch.
func (r *reader) take(ctx context.Context, it *item, v wire.DataValue) (err error) {
	at := timeOf(v)
	if it.missed {
		r.noteHole(it, at)
	}
	to := &r.batch.fresh
	catchingUp := !it.current && it.subscription != nil && it.subscription.interrupted
	switch {
	case catchingUp && !at.IsZero() && it.last.Equal(at) && it.digest == r.digest(v):
		return nil // It is known, and refresh will say if it still holds.
	case catchingUp:
		to = &r.batch.resent
	case !it.current:
		to = &r.batch.first
	}
	start := len(*to)
	var flaw error
	if *to, flaw, err = it.appendReadings(ctx, r.types, *to, v); err != nil {
		return err
	}
	if len(*to) == start || (*to)[start].Quality != tag.Bad {
		*to = it.trackMembers(*to, start, at)
		flaw = cmp.Or(flaw, it.lacking)
	}
	if flaw != nil || it.flaw != nil {
		r.out.Warn(it.address, flaw)
	}
	it.flaw, it.last, it.digest, it.current, it.missed = flaw, at, r.digest(v), !catchingUp, false
	if len(*to) >= maxBatch {
		return r.flush(ctx, nil)
	}
	return nil
}

// repeats reports whether v is the very sample that the item had last.
func (r *reader) repeats(it *item, v wire.DataValue) bool {
	return it.current && !it.last.IsZero() && it.last.Equal(timeOf(v)) && it.digest == r.digest(v)
}

func (s *source) digest(v wire.DataValue) uint64 {
	return maphash.Bytes(s.seed, v.Value.Data) ^ uint64(v.Status)
}

// timeOf returns when the device took a value, or else when the server did.
func timeOf(v wire.DataValue) time.Time {
	if v.Source.IsZero() {
		return v.Server
	}
	return v.Source
}

// appendReadings appends a reading for each member of a value. flaw says why
// some or all could not be had, and err that a request failed.
func (it *item) appendReadings(ctx context.Context, types *datatype.Catalog, to []tag.Reading, v wire.DataValue) (readings []tag.Reading, flaw, err error) {
	base := tag.Reading{Address: it.address, Time: timeOf(v), Status: uint32(v.Status), Meta: it.meta}
	if wire.IsBad(v.Status) { // Whatever value comes with it is left over from before.
		return it.appendBad(to, base), nil, nil
	}
	if v.Status>>30 != 0 {
		base.Quality = tag.Uncertain
	}
	if v.Value.Type == ua.TypeIDNull && len(it.members)+len(it.asked) > 0 && !slices.Contains(it.members, "") {
		return to, nil, nil // An array or a structure that is null has no members.
	}
	readings, count := to, 0
	err = types.Flatten(ctx, v.Value, it.of, func(leaf datatype.Leaf) {
		if count++; count <= maxMembers || slices.Contains(it.asked, leaf.Member) {
			reading := base
			reading.Member, reading.Value, reading.Meta = leaf.Member, leaf.Value, it.metaOf(leaf.Of)
			readings = append(readings, reading)
		}
	})
	switch {
	case errors.Is(err, datatype.ErrUndescribed):
		base.Status = uint32(ua.StatusBadDataTypeIDUnknown)
		return it.appendBad(to, base), fmt.Errorf("%w; read the nodes of its fields instead", err), nil
	case errors.Is(err, wire.ErrMalformed):
		base.Status = uint32(ua.StatusBadDecodingError)
		return it.appendBad(to, base), err, nil
	case err != nil:
		return to, nil, err
	case count > maxMembers:
		flaw = fmt.Errorf("it has more than %d members; of the rest, only those in the tag table are read", maxMembers)
	}
	return readings, flaw, nil
}

// trackMembers notes the members of the value at readings[start:], and appends a
// Bad reading for each that it lacks: an array shrank, or a field became absent.
func (it *item) trackMembers(readings []tag.Reading, start int, at time.Time) []tag.Reading {
	value := readings[start:]
	same := slices.EqualFunc(value, it.members, func(r tag.Reading, member string) bool { return r.Member == member })
	if same && (it.current || len(it.asked) == 0) {
		return readings
	}
	known := slices.Concat(it.members, it.asked)
	seen := make(map[string]bool, len(value))
	it.members, it.lacking = it.members[:0], nil
	for _, reading := range value {
		it.members, seen[reading.Member] = append(it.members, reading.Member), true
	}
	if i := slices.IndexFunc(it.asked, func(member string) bool { return !seen[member] }); i >= 0 {
		it.lacking = fmt.Errorf("its value has no member %q", it.asked[i])
	}
	gone := tag.Reading{Address: it.address, Time: at, Quality: tag.Bad, Status: uint32(ua.StatusBadNoData), Meta: it.meta}
	for _, gone.Member = range known {
		if !seen[gone.Member] {
			readings, seen[gone.Member] = append(readings, gone), true
		}
	}
	return readings
}
