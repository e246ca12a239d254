package jelly

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of a frame.
const (
	frameRow      = 1
	frameMetadata = 15
)

// The fields of a row, which has exactly one.
const (
	rowOptions    = 1
	rowTriple     = 2
	rowQuad       = 3
	rowGraphStart = 4
	rowGraphEnd   = 5
	rowNamespace  = 6
	rowName       = 9
	rowPrefix     = 10
	rowDatatype   = 11
)

// The fields of the options.
const (
	optionPhysical  = 2
	optionStar      = 4
	optionNames     = 9
	optionPrefixes  = 10
	optionDatatypes = 11
	optionLogical   = 14
	optionVersion   = 15
)

// The logical types. Their subtypes have the same last digit.
const (
	flatTriples = 1 + iota
	flatQuads
	streamOfGraphs
	streamOfDatasets
)

// A statement has four fields for each of its places, and a graph's start has
// those of one place. A graph has the default graph where the others have a literal.
const (
	termIRI = iota
	termBlank
	termLiteral
	termTriple
	termKinds

	termDefaultGraph = termLiteral
	graphPlace       = 3
)

// field is a varint or a length-delimited field. Jelly has no others.
type field struct {
	number protowire.Number
	varint uint64
	bytes  []byte
}

var errMalformed = errors.New("this is not a well-formed Protocol Buffers message")

func nextField(b []byte) (f field, rest []byte, err error) {
	number, kind, n := protowire.ConsumeTag(b)
	if n < 0 {
		return f, nil, errMalformed
	}
	switch b, f.number = b[n:], number; kind {
	case protowire.VarintType:
		f.varint, n = protowire.ConsumeVarint(b)
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(b)
	default:
		n = -1
	}
	if n < 0 {
		return f, nil, errMalformed
	}
	return f, b[n:], nil
}

// fields yields the fields of a message. At a malformed one, it sets *failure and stops.
func fields(b []byte, failure *error) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(b) > 0 {
			f, rest, err := nextField(b)
			if b = rest; err != nil {
				*failure = err
			} else if !yield(f) {
				return
			}
		}
	}
}

// appendVarint leaves out a zero, which is the default.
func appendVarint(b []byte, number protowire.Number, n int) []byte {
	if n == 0 {
		return b
	}
	return protowire.AppendVarint(protowire.AppendTag(b, number, protowire.VarintType), uint64(n))
}

func appendBytes[T string | []byte](b []byte, number protowire.Number, data T) []byte {
	return append(appendHead(b, number, len(data)), data...)
}

func appendHead(b []byte, number protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, number, protowire.BytesType), uint64(size))
}

// AppendWithMetadata appends a delimited frame with one more entry of metadata,
// which does not affect its statements.
func AppendWithMetadata(b, frame []byte, key, value string) []byte {
	body, _ := protowire.ConsumeBytes(frame)
	entry := appendBytes(nil, frameMetadata, appendBytes(appendBytes(nil, 1, key), 2, value))
	return append(append(protowire.AppendVarint(b, uint64(len(body)+len(entry))), body...), entry...)
}
