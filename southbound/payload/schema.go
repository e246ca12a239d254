package payload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/protofile"
	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/southbound"
)

// columnOptions is a column as a statement writes it, or a mapping.
type columnOptions struct {
	Name    string  `yaml:"name"`
	Type    string  `yaml:"type"`
	Default *string `yaml:"default"`
	text    string
}

// UnmarshalText takes the short form.
func (o *columnOptions) UnmarshalText(text []byte) error {
	o.text = string(text)
	return nil
}

func (o columnOptions) column() (c ddl.Column, err error) {
	switch c.Name = o.Name; {
	case o.text != "":
		c, err = ddl.ParseColumn(o.text)
	case o.Name == "" || o.Type == "":
		err = errors.New(`needs a name and a type, as in "speed float" or {name: speed, type: float}`)
	default:
		if c.Type, err = ddl.ParseType(o.Type); err == nil && o.Default != nil {
			err = c.SetDefault(*o.Default)
		}
	}
	if placed, ok := errors.AsType[*ddl.Error](err); ok {
		err = errors.New(placed.Cause)
	}
	return c, err
}

// schema is the columns of a record.
type schema struct {
	columns  []ddl.Column
	strict   bool
	datetime *clock
}

// schema returns nil if the options have none that can be used.
func (o Options) schema(options southbound.Options) *schema {
	if len(o.Schema) == 0 {
		for _, key := range []string{"strict", "datetime"} {
			if options.Has(key) {
				options.Errorf(key, "has no effect without schema")
			}
		}
		return nil
	}
	s := &schema{strict: o.Strict, datetime: cmp.Or(o.Datetime, &layoutOptions{}).reader("datetime", options)}
	for i, each := range o.Schema {
		if c, err := each.column(); err != nil {
			options.Errorf(fmt.Sprint("schema.", i), "%v", err)
		} else {
			s.columns = append(s.columns, c)
		}
	}
	if name, ok := repeated(ddl.Names(s.columns)); ok {
		options.Errorf("schema", "%q is given twice", name)
	}
	if len(s.columns) < len(o.Schema) {
		return nil
	}
	return s
}

// shapeFormat gives the schema's columns to a format that has none of its own.
func (d *Decoder) shapeFormat(name string, options southbound.Options) {
	if d.schema != nil && (name == "text" || name == "opcua") {
		options.Errorf("schema", "has no effect with format %s", name)
		d.schema = nil
	}
	if d.schema == nil {
		return
	}
	columns := d.schema.columns
	switch f := d.format.(type) {
	case *delimitedFormat:
		if f.columns == nil && !f.header {
			f.columns = ddl.Names(columns)
		}
	case *binaryFormat:
		if f.fields != nil {
			return
		}
		if f.whole = columns[0].Name; len(columns) > 1 || columns[0].Type.Kind != ddl.Bytea {
			options.Errorf("schema", "a binary payload without fields is one column of the type bytea")
		}
	}
}

// useSchema checks the schema against the format, and makes the payload, or each
// of its elements, a record. It returns what is then known of the readings.
func (d *Decoder) useSchema(options southbound.Options) (shape ddl.Shape) {
	r := cmp.Or(d.records, &records{time: d.time})
	var physical []ddl.Column
	if f, ok := d.format.(*protobufFormat); ok && f.message != nil {
		physical = columnsAt(protofile.Columns(f.message), r.path)
	}
	if shape.Named = r.name != nil; r.time != nil {
		shape.Time = r.time.path
	}
	switch {
	case r.value != nil && d.schema != nil:
		options.Errorf("schema", "cannot go with records.value, as a record is then one value; give its tag a datatype")
		d.schema = nil
	case r.value != nil:
	case d.schema == nil:
		shape.Columns = physical
	default:
		if d.records == nil {
			d.records, d.time = r, nil
		}
		shape.Columns, d.wanted, d.nothing = d.schema.columns, d.wantedOfPayload(), wanted{}
		for i, c := range shape.Columns {
			if err := d.checkColumn(c, physical); err != nil {
				options.Errorf(fmt.Sprint("schema.", i), "%v", err)
			}
		}
	}
	return shape
}

func (d *Decoder) checkColumn(c ddl.Column, physical []ddl.Column) error {
	if _, flat := d.format.(*delimitedFormat); flat && (c.Type.Kind == ddl.Array || c.Type.Kind == ddl.Struct) {
		return fmt.Errorf("a value of delimited text cannot have the type %s", c.Type.Kind)
	}
	if field := ddl.Find(physical, c.Name); field != nil && !fits(field.Type, c.Type) {
		return fmt.Errorf("the message's field %s has the type %s", c.Name, field.Type)
	}
	if c.Default != nil && d.schema.strict {
		return nil // It may be in no payload at all.
	}
	return d.format.check(d.records.within(pointer{c.Name}))
}

// fits reports whether a field of a message can be read as a column.
func fits(field, column ddl.Type) bool {
	switch {
	case field.Kind == ddl.Array && column.Kind == ddl.Array:
		return fits(*field.Element, *column.Element)
	case field.Kind == ddl.Struct && column.Kind == ddl.Struct:
		return !slices.ContainsFunc(column.Fields, func(c ddl.Column) bool {
			inner := ddl.Find(field.Fields, c.Name)
			return inner == nil && c.Default == nil || inner != nil && !fits(inner.Type, c.Type)
		})
	case column.Kind == ddl.Datetime && (field.Kind == ddl.Bigint || field.Kind == ddl.Float || field.Kind == ddl.String):
		return true
	}
	return field.Kind == column.Kind || field.Kind == ddl.Any || field.Kind == ddl.Bigint && column.Kind == ddl.Float
}

// columnsAt returns the columns of the records at a path, or nil.
func columnsAt(columns []ddl.Column, path pointer) []ddl.Column {
	for _, step := range path {
		c := ddl.Find(columns, step)
		if c == nil {
			return nil
		}
		columns = elementOf(c.Type).Fields
	}
	return columns
}

func elementOf(t ddl.Type) ddl.Type {
	for t.Kind == ddl.Array {
		t = *t.Element
	}
	return t
}

func wantedOf(columns []ddl.Column) wanted {
	if columns == nil {
		return nil
	}
	w := wanted{}
	for _, c := range columns {
		w[c.Name] = wantedOf(elementOf(c.Type).Fields)
	}
	return w
}

// wantedOfPayload is the columns, the way to them, and the times, names and qualities.
func (d *Decoder) wantedOfPayload() wanted {
	r, w := d.records, wantedOf(d.schema.columns)
	parts := []pointer{r.name, r.quality}
	if r.time != nil {
		parts = append(parts, r.time.path)
	}
	for _, p := range parts {
		if p != nil {
			w[p[0]] = nil
		}
	}
	for _, step := range slices.Backward(r.path) {
		if _, err := strconv.Atoi(step); err == nil {
			return nil // It may be an index or a name.
		}
		w = wanted{step: w}
	}
	if d.time != nil {
		w[d.time.path[0]] = nil
	}
	return w
}

// check says why the schema has no value at a pointer into a record, if that is so.
func (s *schema) check(p pointer) error {
	if s == nil {
		return nil
	}
	t := ddl.Type{Kind: ddl.Struct, Fields: s.columns}
	for _, step := range p {
		_, notIndex := strconv.Atoi(step)
		switch c := ddl.Find(t.Fields, step); {
		case t.Kind == ddl.Array && notIndex == nil:
			t = *t.Element
		case c == nil:
			return fmt.Errorf("the schema has no column %q there%s", step, suggest.Hint(step, ddl.Names(t.Fields)))
		default:
			t = c.Type
		}
	}
	return nil
}
