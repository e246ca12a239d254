package payload

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/tag"
)

// readColumns adds a record's readings, or none if it breaks a strict schema.
func (d *Decoder) readColumns(n ref, index int, stamp *tag.Reading) {
	if d.kind(n) != kindObject {
		d.report("%s: %s is not an object", d.place(n, index), d.quote(n))
		return
	}
	before, start := len(d.readings), len(d.path)
	if err := d.conformFields(n, d.schema.columns, stamp); err != nil {
		d.report("%s: %s %w", d.place(n, index), string(d.path[start:]), err)
		d.readings = d.readings[:before]
	}
}

// conformFields leaves the path at the place of an error.
func (d *Decoder) conformFields(n ref, columns []ddl.Column, stamp *tag.Reading) error {
	length, next := len(d.path), n+1
	for i := 0; i < len(columns) && !d.overflowed(); i++ {
		c := &columns[i]
		d.path = appendStep(d.path[:length], []byte(c.Name))
		child := next // Members mostly come in the order of the columns.
		if child == d.nodes[n].end || string(d.key(child)) != c.Name {
			child = d.child(n, c.Name)
		}
		switch {
		case child != none:
			next = d.nodes[child].end
			if err := d.conform(child, &c.Type, stamp); err != nil {
				return err
			}
		case !d.schema.strict:
		case c.Default == nil:
			return errors.New("is missing")
		default:
			d.addDefault(c.Default, *stamp)
		}
	}
	d.path = d.path[:length]
	return nil
}

// addDefault marks its reading, as the device did not send that value.
func (d *Decoder) addDefault(value any, stamp tag.Reading) {
	var v tag.Value
	switch value := value.(type) {
	case int64:
		v = tag.Int(value)
	case float64:
		v = tag.Float64(value)
	case string:
		v = tag.String(value)
	case bool:
		v = tag.Bool(value)
	}
	lower(&stamp, tag.Uncertain)
	d.addTyped(span{}, v, nil)
	d.leaf(ref(len(d.nodes)-1), &stamp)
}

// conform adds the readings at or below n, as values of a type. Unless the schema
// is strict, what does not have that type flows as it was sent.
func (d *Decoder) conform(n ref, t *ddl.Type, stamp *tag.Reading) error {
	switch k := d.kind(n); {
	case d.nodes[n].used || d.overflowed():
		return nil
	case k == kindObject && t.Kind == ddl.Struct:
		return d.conformFields(n, t.Fields, stamp)
	case k == kindArray && t.Kind == ddl.Array:
		length, index := len(d.path), int64(0)
		for child := range d.children(n) {
			d.path = strconv.AppendInt(append(d.path[:length], '/'), index, 10)
			if err := d.conform(child, t.Element, stamp); err != nil {
				return err
			}
			index++
		}
		d.path = d.path[:length]
		return nil
	}
	if err := d.convert(n, t.Kind); err != nil && d.schema.strict {
		return err
	}
	d.leaves(n, stamp)
	return nil
}

// convert gives a scalar the type of its column. Null belongs to every type.
func (d *Decoder) convert(n ref, want ddl.Kind) error {
	k := d.kind(n)
	v, err := d.value(n)
	if k == kindLoose && want == ddl.String && len(d.text(n)) > 0 {
		v, err = tag.String(string(d.text(n))), nil
	}
	switch {
	case err != nil || k >= kindObject:
		v = tag.Value{}
	case v.Kind() == tag.KindNone:
		return nil
	case want == ddl.Datetime && v.Kind() != tag.KindTime:
		if v, err = d.datetime(n, v); err != nil {
			return fmt.Errorf("must be a datetime, but %s %w", d.quote(n), err)
		}
	default:
		v = as(want, v, k)
	}
	if v.Kind() == tag.KindNone {
		what := map[ddl.Kind]string{ddl.Array: "an array", ddl.Bytea: "a bytea, in base64"}[want]
		if what == "" {
			what = "a " + string(want)
		}
		return fmt.Errorf("must be %s, but is %s", what, d.quote(n))
	}
	d.setTyped(n, v, d.meta(n))
	return nil
}

// as returns a value that came from a node of some kind in another type, or none.
func as(want ddl.Kind, v tag.Value, from kind) tag.Value {
	f, isNumber := v.Float()
	isInteger := v.Kind() == tag.KindInt || v.Kind() == tag.KindUint
	switch {
	case want == ddl.Bigint && isInteger, want == ddl.Float && isNumber && !isInteger, want == ddl.String && v.Kind() == tag.KindString,
		want == ddl.Boolean && v.Kind() == tag.KindBool, want == ddl.Bytea && v.Kind() == tag.KindBytes, want == ddl.Datetime:
		return v
	case want == ddl.Bigint && isNumber && f == math.Trunc(f) && math.Abs(f) < 1<<53:
		return tag.Int(int64(f))
	case want == ddl.Float && isNumber:
		return tag.Float64(f)
	case want == ddl.Boolean && from == kindLoose && isInteger && (f == 0 || f == 1):
		return tag.Bool(f == 1)
	case want == ddl.Bytea && v.Kind() == tag.KindString:
		if b, err := base64.StdEncoding.DecodeString(v.Text()); err == nil {
			return tag.Bytes(b)
		}
	}
	return tag.Value{}
}

// datetime reads a number as a time since 1970, unless it has the layout.
func (d *Decoder) datetime(n ref, v tag.Value) (tag.Value, error) {
	text := d.text(n)
	t, err := d.schema.datetime.parse(text)
	if _, isNumber := v.Float(); errors.Is(err, errTimeRange) && !t.IsZero() {
		err = nil // Only a reading's own time is bounded.
	} else if err != nil && isNumber && d.schema.datetime.layout != "" {
		t, err = parseEpoch(text, 0)
	}
	return tag.Time(t), err
}

// quote shows a node in an error.
func (d *Decoder) quote(n ref) string {
	switch d.kind(n) {
	case kindObject:
		return "an object"
	case kindArray:
		return "an array"
	case kindNull:
		return "null"
	case kindNumber, kindBool:
		return fmt.Sprintf("%.40s", d.text(n))
	}
	return fmt.Sprintf("%.40q", d.text(n))
}
