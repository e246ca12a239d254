// Package prototest makes Sparkplug payloads for tests, from Protobuf's text
// format. It shares no code with the decoder that they test.
package prototest

import (
	"context"
	_ "embed"
	"fmt"
	"sync"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

//go:embed sparkplug.proto
var schema string

var descriptor = sync.OnceValue(func() protoreflect.MessageDescriptor {
	const name = "sparkplug.proto"
	accessor := protocompile.SourceAccessorFromMap(map[string]string{name: schema})
	compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{Accessor: accessor}}
	files, err := compiler.Compile(context.Background(), name)
	if err != nil {
		panic(err)
	}
	return files[0].Messages().ByName("Payload")
})

// Encode returns the wire form of a payload such as `seq:0 metrics{alias:1}`.
// It panics if the text is wrong.
func Encode(text string) []byte {
	message := dynamicpb.NewMessage(descriptor())
	if err := prototext.Unmarshal([]byte(text), message); err != nil {
		panic(fmt.Errorf("%.200s: %w", text, err))
	}
	b, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if err != nil {
		panic(err)
	}
	return b
}

// Quote writes bytes as a string of the text format.
func Quote(b []byte) string {
	const digits = "0123456789abcdef"
	text := []byte{'"'}
	for _, c := range b {
		text = append(text, '\\', 'x', digits[c>>4], digits[c&15])
	}
	return string(append(text, '"'))
}
