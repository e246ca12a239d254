// Package payload turns the payload of a broker's message into readings or RDF
// Messages, whichever broker it came from. A source hands each to a Reader.
//
// Each format is first parsed into one kind of tree, so that times, records
// and addresses work alike in all of them.
package payload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taglift/taglift/internal/suggest"
	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/southbound"
)

// Options are the keys that describe a source's payloads. A connector embeds
// them in its own.
type Options struct {
	Format    string            `yaml:"format"`
	Time      *timeOptions      `yaml:"time"`
	Records   *recordOptions    `yaml:"records"`
	Delimited *delimitedOptions `yaml:"delimited"`
	Binary    *binaryOptions    `yaml:"binary"`
	Protobuf  *protobufOptions  `yaml:"protobuf"`
	Schema    []columnOptions   `yaml:"schema"`
	Strict    bool              `yaml:"strict"`
	Datetime  *layoutOptions    `yaml:"datetime"`
	// MaxPayload is in bytes. Reader.MaxPayload has the default filled in.
	MaxPayload int `yaml:"max_payload,size"`
}

// format parses one kind of payload.
type format interface {
	// parse fills d.tree, or says why the payload is of no use at all.
	parse(d *Decoder, payload []byte) error
	// check says why no payload can have anything at a pointer, if that is so.
	check(p pointer) error
}

// Decoder checks the options, and reports all that is wrong through s.Options,
// after which the result is only fit for Check. s.Tags and s.Describe tell it
// which tags are text, however they look.
func (o Options) Decoder(s southbound.Setup) *Decoder {
	name := o.formatName(s.Options)
	d := &Decoder{addresses: newAddresses(s), time: o.Time.clock("time", s.Options), records: o.Records.records(s.Options)}
	d.schema = o.schema(s.Options)
	switch name {
	case "json":
		d.format = jsonFormat{}
	case "text":
		d.format = textFormat{}
	case "opcua":
		d.format, d.pubSub = jsonFormat{}, true
	case "delimited":
		d.format = cmp.Or(o.Delimited, &delimitedOptions{}).format(s.Options)
	case "binary":
		d.format = cmp.Or(o.Binary, &binaryOptions{}).format(s.Options)
	case "protobuf":
		d.format = cmp.Or(o.Protobuf, &protobufOptions{}).format(s)
	default:
		d.format = autoFormat{}
	}
	d.shapeFormat(name, s.Options)
	if o.Time != nil && (name == "text" || name == "opcua") {
		s.Options.Errorf("time", "has no effect with format %s", name)
	} else if d.time != nil {
		if err := d.format.check(d.time.path); err != nil {
			s.Options.Errorf("time", "%v", err)
		}
	}
	switch {
	case o.Records != nil && (name == "text" || name == "opcua" || name == "binary"):
		s.Options.Errorf("records", "has no effect with format %s", name)
	case name == "delimited":
		d.useLines(s.Options)
	}
	if d.records != nil {
		d.records.checkAgainst(d.format, s.Options)
	}
	if shape := d.useSchema(s.Options); shape.Columns != nil && s.Declare != nil {
		s.Declare(shape)
	}
	return d
}

// Clone returns a decoder with the same options, for another goroutine. Call it
// before the first Decode.
func (d *Decoder) Clone() *Decoder {
	clone := *d
	clone.addresses.cache = map[string]*knownAddress{}
	if f, ok := d.format.(*protobufFormat); ok {
		clone.format = &protobufFormat{message: f.message, enums: maps.Clone(f.enums)}
	}
	return &clone
}

// formatName returns the format, which a format's own key implies.
func (o Options) formatName(options southbound.Options) string {
	formats := []string{"auto", "json", "text", "opcua", "delimited", "binary", "protobuf"}
	for _, f := range message.Formats() {
		formats = append(formats, f.String())
	}
	if o.Format != "" && !slices.Contains(formats, o.Format) {
		options.Errorf("format", "%q is not one of %s%s", o.Format, strings.Join(formats, ", "), suggest.Hint(o.Format, formats))
		return ""
	}
	name := o.Format
	for _, key := range []string{"delimited", "binary", "protobuf"} {
		if !options.Has(key) {
			continue
		}
		if name = cmp.Or(name, key); name != key {
			options.Errorf(key, "has no effect with format %s", name)
		}
	}
	return name
}

// useLines makes each line of delimited text a record.
func (d *Decoder) useLines(options southbound.Options) {
	d.records = cmp.Or(d.records, &records{})
	if len(d.records.path) > 0 {
		options.Errorf("records.path", "must be empty, as each line is a record")
		d.records.path = nil
	}
	d.records.lines, d.records.time, d.time = true, cmp.Or(d.records.time, d.time), nil
}
