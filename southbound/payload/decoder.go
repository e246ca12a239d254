package payload

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/taglift/taglift/tag"
)

// What one payload may hold.
const (
	maxDepth        = 64
	maxNodes        = 500_000 // values, objects and arrays
	maxReadings     = 100_000
	maxAddress      = 1024
	maxAddressBytes = 16 << 20 // of all its readings together
)

var (
	errTooDeep  = fmt.Errorf("nested more than %d deep", maxDepth)
	errTooMany  = fmt.Errorf("more than %d values, objects and arrays", maxNodes)
	errTooLarge = fmt.Errorf("more than %d readings, or %d MiB of addresses", maxReadings, maxAddressBytes>>20)
)

// Decoder decodes the payloads of one source. It is not safe for concurrent use.
type Decoder struct {
	format    format
	pubSub    bool
	time      *clock   // nil if payloads carry no time
	records   *records // nil if every leaf is a tag
	schema    *schema  // nil if a record may have any columns
	wanted    wanted
	nothing   wanted // empty, and not nil
	addresses addresses

	// Of the payload at hand.
	tree
	path         []byte // the topic, "#", and the pointer so far
	topicLength  int
	readings     []tag.Reading
	addressBytes int
	problem      error // the first
	problems     int
	lastTime     lastTime
}

// Decode returns a payload's readings, which are valid until the next call.
// Their addresses start with topic.
//
// An error says that the payload could not be read in full, and names the place.
// There may be readings all the same: the caller stores them, and keeps the
// payload as a dead letter, so that nothing is lost.
func (d *Decoder) Decode(topic string, payload []byte) ([]tag.Reading, error) {
	d.reset()
	d.path, d.topicLength = append(append(d.path[:0], topic...), '#'), len(topic)
	d.readings, d.addressBytes, d.problem, d.problems = d.readings[:0], 0, nil, 0
	d.lastTime.clock = nil
	if err := d.format.parse(d, payload); err != nil {
		return nil, err
	}
	if len(d.nodes) > 0 {
		d.interpret()
	}
	switch {
	case d.overflowed():
		return nil, errTooLarge
	case d.problems > 1:
		return d.readings, fmt.Errorf("%w (and %d more)", d.problem, d.problems-1)
	}
	return d.readings, d.problem
}

// Check says why no payload can yield a reading at a JSON Pointer, if that is
// so. The pointer is "" for a bare value.
func (d *Decoder) Check(text string) error {
	p, err := parsePointer(text)
	time, r := d.time, d.records
	switch {
	case err != nil:
		return err
	case len(p) == 0 && (d.pubSub || r != nil && (r.name != nil || r.value == nil)):
		return errors.New("these payloads have no bare value; add # and a JSON Pointer, such as #/name")
	case r != nil && (r.name != nil || r.value != nil):
		return nil
	case r != nil:
		time = r.time
	}
	if time != nil && slices.Equal(p, time.path) {
		return fmt.Errorf("%s is the payload's time, and not a tag", text)
	}
	if err := d.schema.check(p); err != nil {
		return err
	}
	if r != nil {
		p = r.within(p)
	}
	return d.format.check(p)
}

func (d *Decoder) interpret() {
	if d.pubSub {
		d.readPubSub(root)
		return
	}
	var stamp tag.Reading
	if err := d.stamp(&stamp, d.time, root); err != nil {
		d.report("%w", err)
	}
	if d.records != nil {
		d.readRecords(&stamp)
	} else {
		d.leaves(root, &stamp)
	}
}

// leaves adds a reading for each value at or below n. stamp gives their time,
// quality and status.
func (d *Decoder) leaves(n ref, stamp *tag.Reading) {
	node := &d.nodes[n]
	switch {
	case node.used || d.overflowed():
	case node.kind != kindObject && node.kind != kindArray:
		d.leaf(n, stamp)
	default:
		length, index := len(d.path), int64(0)
		for child := range d.children(n) {
			if node.kind == kindArray {
				d.path = strconv.AppendInt(append(d.path[:length], '/'), index, 10)
				index++
			} else {
				d.path = appendStep(d.path[:length], d.key(child))
			}
			d.leaves(child, stamp)
		}
		d.path = d.path[:length]
	}
}

// leaf adds a reading at the current path. For none, it has no value.
func (d *Decoder) leaf(n ref, stamp *tag.Reading) {
	path := d.path
	if len(path) == d.topicLength+1 {
		path = path[:d.topicLength]
	}
	if d.addressBytes += len(path); len(path) > maxAddress {
		d.report("%q...: the address is longer than %d bytes", string(path[:80]), maxAddress)
		return
	}
	known := d.addresses.find(path)
	d.readings = append(d.readings, tag.Reading{})
	r := &d.readings[len(d.readings)-1]
	r.Address, r.Time, r.Quality, r.Status = known.address, stamp.Time, stamp.Quality, stamp.Status
	var err error
	if k := d.kind(n); known.isText && (k == kindLoose || k == kindNumber) {
		r.Value = tag.String(string(d.text(n))) // A lot number keeps its zeros.
	} else if r.Value, err = d.value(n); err != nil {
		d.report("%s: %w", r.Address, err)
	}
	r.Meta = d.meta(n)
	if r.Value.Kind() == tag.KindNone {
		r.Quality = tag.Bad
	}
}

func (d *Decoder) overflowed() bool {
	return len(d.readings) > maxReadings || d.addressBytes > maxAddressBytes
}

// report notes a problem that leaves the rest of the payload readable.
func (d *Decoder) report(format string, args ...any) {
	if d.problems++; d.problems == 1 {
		d.problem = fmt.Errorf(format, args...)
	}
}

// lower makes a reading's quality no better than q.
func lower(r *tag.Reading, q tag.Quality) {
	if r.Quality != tag.Bad && (q == tag.Bad || q > r.Quality) {
		r.Quality = q
	}
}
