package payload

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/taglift/taglift/southbound"
	"github.com/taglift/taglift/tag"
)

type recordOptions struct {
	Path    string       `yaml:"path"`
	Name    string       `yaml:"name"`
	Value   string       `yaml:"value"`
	Time    *timeOptions `yaml:"time"`
	Quality string       `yaml:"quality"`
	Good    []string     `yaml:"good"`
}

// records describes a payload that lists its values. A nil pointer is a part
// that the records do not have.
type records struct {
	path                 pointer
	name, value, quality pointer // within a record
	time                 *clock
	good                 []string
	lines                bool // of delimited text
}

func (o *recordOptions) records(options southbound.Options) *records {
	if o == nil {
		return nil
	}
	if len(o.Good) > 0 && o.Quality == "" {
		options.Errorf("records.good", "has no effect without quality")
	}
	return &records{
		path:    optionalPointer(o.Path, "records.path", options),
		name:    optionalPointer(o.Name, "records.name", options),
		value:   optionalPointer(o.Value, "records.value", options),
		quality: optionalPointer(o.Quality, "records.quality", options),
		time:    o.Time.clock("records.time", options),
		good:    o.Good,
	}
}

// checkAgainst reports the parts that a format's schema does not have, and
// those that are given twice.
func (r *records) checkAgainst(f format, options southbound.Options) {
	parts := []pointer{r.name, r.value, r.quality, nil}
	if r.time != nil {
		parts[3] = r.time.path
	}
	for i, key := range []string{"records.name", "records.value", "records.quality", "records.time"} {
		p := parts[i]
		if p == nil || !options.Has(key) {
			continue
		}
		if slices.ContainsFunc(parts[:i], func(q pointer) bool { return slices.Equal(p, q) }) {
			options.Errorf(key, "%s is already another part of the record", p)
		} else if err := f.check(r.within(p)); err != nil {
			options.Errorf(key, "%v", err)
		}
	}
}

// within turns a pointer into a record into one that format.check understands,
// for which the index of an array may be left out.
func (r *records) within(p pointer) pointer { return slices.Concat(r.path, p) }

func (d *Decoder) readRecords(stamp *tag.Reading) {
	switch list := d.find(root, d.records.path); d.kind(list) {
	case kindObject:
		d.readRecord(list, -1, stamp)
	case kindArray:
		index := 0
		for n := range d.children(list) {
			d.readRecord(n, index, stamp)
			index++
		}
	default:
		if len(d.records.path) == 0 {
			d.report("the payload is neither an object nor an array, so there are no records in it")
		} else {
			d.report("there are no records at %q", d.records.path)
		}
	}
}

// readRecord reads what it can of a record. index is -1 for one that is alone.
func (d *Decoder) readRecord(n ref, index int, outer *tag.Reading) {
	r, stamp := d.records, tag.Reading{Time: outer.Time, Quality: outer.Quality, Status: outer.Status}
	d.path = d.path[:d.topicLength+1]
	if r.name != nil {
		name := d.text(d.take(n, r.name))
		if len(name) == 0 {
			d.report("%s: there is no name at %s", d.place(n, index), r.name)
			return
		}
		d.path = appendStep(d.path, name)
	}
	if quality := d.take(n, r.quality); d.kind(quality) != kindNull {
		r.judge(&stamp, d.text(quality))
	}
	vouched := stamp.Quality != tag.Bad
	if err := d.stamp(&stamp, r.time, n); err != nil {
		if d.report("%s: %w", d.place(n, index), err); d.schema != nil && d.schema.strict {
			return
		}
	}
	if d.schema != nil {
		d.readColumns(n, index, &stamp)
		return
	}
	if value := d.find(n, r.value); value != none {
		d.leaves(value, &stamp)
		return
	}
	if d.leaf(none, &stamp); vouched {
		d.report("%s: there is no value at %s", d.place(n, index), r.value)
	}
}

func (d *Decoder) place(record ref, index int) string {
	switch {
	case d.records.lines:
		return fmt.Sprintf("line %d", d.nodes[record].index)
	case index < 0:
		return "the record"
	}
	return fmt.Sprintf("record %s/%d", d.records.path, index)
}

// judge applies a record's quality, and keeps it as the status if it is a code.
func (r *records) judge(stamp *tag.Reading, text []byte) {
	quality := namedQuality(text)
	if n := countDigits(text); n > 0 && n == len(text) {
		if code, ok := parseDigits(text); ok && code <= math.MaxUint32 {
			stamp.Status = uint32(code)
			quality = codedQuality(stamp.Status)
		}
	}
	if slices.ContainsFunc(r.good, func(good string) bool { return good == string(text) }) {
		quality = tag.Good
	} else if len(r.good) > 0 {
		quality = tag.Bad
	}
	lower(stamp, quality)
}

// namedQuality reads a Boolean, or a name such as BadNoCommunication. What it
// does not know is Uncertain.
func namedQuality(text []byte) tag.Quality {
	starts := func(word string) bool {
		return len(text) >= len(word) && bytes.EqualFold(text[:len(word)], []byte(word))
	}
	switch {
	case starts("true") || starts("good") || (starts("ok") && len(text) == 2):
		return tag.Good
	case starts("false") || starts("bad") || starts("error"):
		return tag.Bad
	case starts("stale"):
		return tag.Stale
	}
	return tag.Uncertain
}

// codedQuality reads a quality of OPC Classic. Beyond 16 bits, it can only be a
// status of OPC UA.
func codedQuality(code uint32) tag.Quality {
	if code > math.MaxUint16 {
		return statusQuality(code)
	}
	return [4]tag.Quality{tag.Bad, tag.Uncertain, tag.Bad, tag.Good}[code>>6&3]
}
