package jsonld

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/taglift/taglift/rdf"
)

type object = map[string]any

// decoder reads a document at a time, and hands out its quads.
type decoder struct {
	scanner
	expander *expander
	options  rdf.Options

	documents, messages uint64
	quads               []rdf.Quad
	sent                int
	open                bool // the end of the current message is still to be reported
}

func (d *decoder) Errorf(format string, args ...any) error { return d.start.errorf(format, args...) }

func (d *decoder) Next() (rdf.Quad, error) {
	for !d.open {
		if err := d.read(); err != nil {
			return rdf.Quad{}, err
		}
	}
	if d.sent == len(d.quads) {
		d.open = false
		d.messages++
		return rdf.Quad{}, rdf.ErrEndOfMessage
	}
	d.sent++
	return d.quads[d.sent-1], nil
}

// read takes in the next document, and opens a message unless it is a log's context.
func (d *decoder) read() error {
	document, err := d.scan()
	plain := d.documents == 0 && !d.options.Version.IsLog()
	if errors.Is(err, io.EOF) && plain {
		return d.next.errorf("there is no JSON document")
	} else if err != nil {
		return err
	}
	d.documents++
	d.quads, d.sent = d.quads[:0], 0
	top, _ := document.(object)
	if context, ok := top["@context"]; ok && len(top) == 1 {
		if err := d.expander.setContext(context); err != nil {
			return d.Errorf("%v", err)
		}
		if plain {
			if err = d.skipSpace(); errors.Is(err, io.EOF) {
				d.open, err = true, nil
			}
		}
		return err
	}
	unmapped := d.expander.shared == nil && isPlainJSON(document)
	nodes, err := d.expander.expand(document, d.values)
	if err == nil {
		c := converter{quads: d.quads, message: d.messages}
		err = c.graph(nodes, rdf.Term{})
		d.quads = c.quads
	}
	if err == nil && unmapped && len(d.quads) == 0 {
		err = errors.New(`this is JSON but not JSON-LD: it has no "@context", so none of its keys means anything`)
	}
	if err != nil {
		return d.Errorf("%v", err)
	}
	d.open = true
	return nil
}

// isPlainJSON reports whether a document has data and no context to go with it.
func isPlainJSON(document any) (plain bool) {
	if list, ok := document.([]any); ok {
		return slices.ContainsFunc(list, isPlainJSON)
	}
	top, _ := document.(object)
	for key := range top {
		if key == "@context" {
			return false
		}
		plain = plain || key != idKey && !strings.ContainsAny(key, "@:")
	}
	return plain
}
