package payload

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// compressedUUID marks a payload whose body is another one, compressed.
const compressedUUID = "SPBV1.0_COMPRESSED"

// ErrTooLarge is the error for a payload of more than MaxSize bytes.
var ErrTooLarge = fmt.Errorf("the payload is larger than %d MiB", MaxSize>>20)

// Decode reads a payload, and inflates it if it is compressed.
func Decode(b []byte) (Payload, error) {
	if len(b) > MaxSize {
		return Payload{}, ErrTooLarge
	}
	outer, err := decodeEnvelope(b)
	if err != nil || !outer.compressed {
		return outer.Payload, err
	}
	if b, err = outer.inflate(); err != nil {
		return Payload{}, fmt.Errorf("compressed body: %w", err)
	}
	inner, err := decodeEnvelope(b)
	if err != nil {
		return Payload{}, fmt.Errorf("compressed body: %w", err)
	}
	if inner.compressed {
		return Payload{}, errors.New("the payload is compressed twice")
	}
	if !inner.HasSeq {
		inner.Seq, inner.HasSeq = outer.Seq, outer.HasSeq
	}
	if inner.Time.IsZero() {
		inner.Time = outer.Time
	}
	return inner.Payload, nil
}

// envelope is a payload that may hold another.
type envelope struct {
	Payload
	compressed bool
	body       []byte
}

func decodeEnvelope(b []byte) (envelope, error) {
	e := envelope{Payload: Payload{Metrics: make([]Metric, 0, min(countFields(b), MaxItems))}}
	var d decoder
	err := eachField(b, func(f field) (err error) {
		switch f.key {
		case 1<<3 | varint:
			e.Time = f.time()
		case 2<<3 | delimited:
			e.Metrics, err = d.appendMetric(e.Metrics, f.bytes)
		case 3<<3 | varint:
			e.Seq, e.HasSeq = uint8(f.bits), true // A node that fails to wrap still counts in order.
		case 4<<3 | delimited:
			e.compressed = string(f.bytes) == compressedUUID
		case 5<<3 | delimited:
			e.body = f.bytes
		}
		return err
	})
	if err != nil {
		return envelope{}, err
	}
	return e, nil
}

func (e *envelope) inflate() (b []byte, err error) {
	algorithm := "DEFLATE"
	for i := range e.Metrics {
		if m := &e.Metrics[i]; m.Name == "algorithm" {
			algorithm = strings.ToUpper(m.scalar.text)
		}
	}
	var r io.Reader
	switch algorithm {
	case "DEFLATE":
		r, err = zlib.NewReader(bytes.NewReader(e.body))
	case "GZIP":
		r, err = gzip.NewReader(bytes.NewReader(e.body))
	default:
		err = fmt.Errorf("the algorithm %.40q is neither DEFLATE nor GZIP", algorithm)
	}
	if err != nil {
		return nil, err
	}
	if b, err = io.ReadAll(io.LimitReader(r, MaxSize+1)); len(b) > MaxSize {
		return nil, fmt.Errorf("it inflates to more than %d MiB", MaxSize>>20)
	}
	return b, err
}

// decoder holds one payload to its limits.
type decoder struct{ items, depth int }

func (d *decoder) countItem() error {
	if d.items++; d.items > MaxItems {
		return fmt.Errorf("the payload has more than %d items", MaxItems)
	}
	return nil
}

func (d *decoder) appendMetric(metrics []Metric, b []byte) ([]Metric, error) {
	if err := d.countItem(); err != nil {
		return nil, err
	}
	var m Metric
	if err := eachField(b, func(f field) error { return d.metricField(&m, f) }); err != nil {
		return nil, fmt.Errorf("metric %d: %w", len(metrics)+1, err)
	}
	return append(metrics, m), nil
}

func (d *decoder) metricField(m *Metric, f field) (err error) {
	switch f.key {
	case 1<<3 | delimited:
		m.Name = string(f.bytes)
	case 2<<3 | varint:
		m.Alias, m.HasAlias = f.bits, true
	case 3<<3 | varint:
		m.Time = f.time()
	case 4<<3 | varint:
		m.Type = Type(f.bits)
	case 5<<3 | varint:
		m.Historical = f.bits != 0
	case 6<<3 | varint:
		m.Transient = f.bits != 0
	case 7<<3 | varint:
		m.Null = f.bits != 0
	case 8<<3 | delimited:
		err = m.readMetaData(f.bytes)
	case 9<<3 | delimited:
		m.HasProperties = true
		err = m.readProperties(f.bytes)
	case 16<<3 | delimited:
		m.set(scalar{carrier: bytesValue, text: string(f.bytes)})
	case 17<<3 | delimited:
		m.set(scalar{})
		m.table, err = d.dataSet(f.bytes)
	case 18<<3 | delimited:
		m.set(scalar{})
		m.Template, err = d.template(f.bytes)
	case 19<<3 | delimited:
		m.set(scalar{carrier: extensionValue})
	default:
		if s, ok := f.scalar(10); ok {
			m.set(s)
		}
	}
	return err
}

// set replaces the metric's value: of several on the wire, the last one counts.
func (m *Metric) set(s scalar) { m.scalar, m.table, m.Template = s, nil, nil }

func (d *decoder) template(b []byte) (*Template, error) {
	if d.depth == MaxDepth {
		return nil, fmt.Errorf("templates are nested more than %d deep", MaxDepth)
	}
	d.depth++
	defer func() { d.depth-- }()
	t := new(Template)
	return t, eachField(b, func(f field) (err error) {
		switch f.key {
		case 2<<3 | delimited:
			t.Metrics, err = d.appendMetric(t.Metrics, f.bytes)
		case 3<<3 | delimited:
			t.Parameters, err = d.appendParameter(t.Parameters, f.bytes)
		case 4<<3 | delimited:
			t.Ref = string(f.bytes)
		case 5<<3 | varint:
			t.IsDefinition = f.bits != 0
		}
		return err
	})
}

func (d *decoder) appendParameter(parameters []Metric, b []byte) ([]Metric, error) {
	if err := d.countItem(); err != nil {
		return nil, err
	}
	var p Metric
	err := eachField(b, func(f field) error {
		switch f.key {
		case 1<<3 | delimited:
			p.Name = string(f.bytes)
		case 2<<3 | varint:
			p.Type = Type(f.bits)
		default:
			if s, ok := f.scalar(3); ok {
				p.scalar = s
			}
		}
		return nil
	})
	p.Null = !p.HasValue() // A parameter has no other way to say so.
	return append(parameters, p), err
}

func (d *decoder) dataSet(b []byte) (*dataSet, error) {
	t := new(dataSet)
	return t, eachField(b, func(f field) error {
		switch f.key {
		case 2<<3 | delimited:
			t.columns = append(t.columns, string(f.bytes))
		case 3<<3 | varint:
			t.types = append(t.types, Type(f.bits))
		case 3<<3 | delimited:
			return d.packedTypes(t, f.bytes)
		case 4<<3 | delimited:
			row, err := d.row(f.bytes)
			if err != nil {
				return fmt.Errorf("row %d: %w", len(t.rows), err)
			}
			t.rows = append(t.rows, row)
		}
		return d.countItem()
	})
}

func (d *decoder) packedTypes(t *dataSet, b []byte) error {
	for len(b) > 0 {
		code, n := protowire.ConsumeVarint(b)
		if n < 0 {
			return fmt.Errorf("column types: %w", protowire.ParseError(n))
		}
		if err := d.countItem(); err != nil {
			return err
		}
		t.types, b = append(t.types, Type(code)), b[n:]
	}
	return nil
}

func (d *decoder) row(b []byte) (cells []scalar, err error) {
	err = eachField(b, func(f field) error {
		if f.key != 1<<3|delimited {
			return nil
		}
		if err := d.countItem(); err != nil {
			return err
		}
		cells = append(cells, scalar{})
		return eachField(f.bytes, func(f field) error {
			if s, ok := f.scalar(1); ok {
				cells[len(cells)-1] = s
			}
			return nil
		})
	})
	return cells, err
}
