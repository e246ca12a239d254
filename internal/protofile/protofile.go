// Package protofile compiles a user's .proto file, and describes its messages.
package protofile

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taglift/taglift/internal/ddl"
	"github.com/taglift/taglift/internal/textfile"
)

// Timestamp names the message that is read as a time.
const Timestamp = "google.protobuf.Timestamp"

const (
	maxSize = 4 << 20
	// maxColumns bounds a description, which can be far larger than its file.
	maxColumns = 10_000
)

// File is a compiled file.
type File struct {
	descriptor protoreflect.FileDescriptor
	messages   []protoreflect.MessageDescriptor
}

// Compile reads a file and what it imports, from its own folder and then from
// the given ones. read may be nil, for the disk.
func Compile(path string, folders []string, read func(path string, limit int64) (string, error)) (*File, error) {
	if read == nil {
		read = textfile.Read
	}
	resolver := &protocompile.SourceResolver{
		ImportPaths: append([]string{filepath.Dir(path)}, folders...),
		Accessor: func(path string) (io.ReadCloser, error) {
			text, err := read(path, maxSize)
			if _, statErr := os.Stat(path); err != nil && statErr != nil {
				return nil, statErr // By this the resolver knows to try the next folder.
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return io.NopCloser(strings.NewReader(text)), nil
		},
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver), MaxParallelism: 1}
	files, err := compiler.Compile(context.Background(), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	return &File{files[0], allMessages(files[0].Messages())}, nil
}

func allMessages(list protoreflect.MessageDescriptors) (all []protoreflect.MessageDescriptor) {
	for i := range list.Len() {
		if m := list.Get(i); !m.IsMapEntry() {
			all = append(append(all, m), allMessages(m.Messages())...)
		}
	}
	return all
}

// Names returns the messages' names, without their package.
func (f *File) Names() (names []string) {
	for _, m := range f.messages {
		names = append(names, strings.TrimPrefix(string(m.FullName()), string(f.descriptor.Package())+"."))
	}
	return names
}

// Message finds one by its name, with or without the package, or the file's only
// one by "". It returns nil if there is none.
func (f *File) Message(name string) protoreflect.MessageDescriptor {
	for i, short := range f.Names() {
		if m := f.messages[i]; name == short || name == string(m.FullName()) || name == "" && f.descriptor.Messages().Len() == 1 {
			return m
		}
	}
	return nil
}

// Columns describes a message. A map, and a message within itself, have the type Any.
func Columns(m protoreflect.MessageDescriptor) []ddl.Column {
	return new(describer).columns(m)
}

type describer struct {
	within []protoreflect.FullName
	count  int
}

func (d *describer) columns(m protoreflect.MessageDescriptor) (all []ddl.Column) {
	d.within = append(d.within, m.FullName())
	for i := range m.Fields().Len() {
		field := m.Fields().Get(i)
		t := d.typeOf(field)
		if d.count++; field.IsList() {
			t = ddl.Type{Kind: ddl.Array, Element: new(t)}
		}
		all = append(all, ddl.Column{Name: string(field.Name()), Type: t})
	}
	d.within = d.within[:len(d.within)-1]
	return all
}

func (d *describer) typeOf(field protoreflect.FieldDescriptor) ddl.Type {
	switch m, kind := field.Message(), field.Kind(); {
	case kind == protoreflect.BoolKind:
		return ddl.Type{Kind: ddl.Boolean}
	case kind == protoreflect.FloatKind || kind == protoreflect.DoubleKind:
		return ddl.Type{Kind: ddl.Float}
	case kind == protoreflect.StringKind:
		return ddl.Type{Kind: ddl.String}
	case kind == protoreflect.BytesKind:
		return ddl.Type{Kind: ddl.Bytea}
	case m == nil:
		return ddl.Type{Kind: ddl.Bigint}
	case m.FullName() == Timestamp:
		return ddl.Type{Kind: ddl.Datetime}
	case field.IsMap() || slices.Contains(d.within, m.FullName()) || d.count > maxColumns:
		return ddl.Type{Kind: ddl.Any}
	default:
		return ddl.Type{Kind: ddl.Struct, Fields: d.columns(m)}
	}
}
