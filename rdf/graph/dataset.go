// Package graph holds what the packages sparql and shacl have in common: the
// indexed dataset that they read, and the limits that they keep to.
package graph

import (
	"github.com/taglift/taglift/rdf"
	"github.com/taglift/taglift/rdf/internal/index"
)

// Dataset is a set of quads, perhaps laid over another Dataset. It never
// changes, and is safe for concurrent use. A nil *Dataset is empty.
//
// Laying one over another copies nothing, and takes time in proportion to the
// new quads alone. So build what is static once, and lay each message or
// window over it.
type Dataset index.Dataset

// New returns the dataset of the quads, laid over base, which may be nil.
func New(base *Dataset, quads []rdf.Quad) *Dataset {
	b := NewBuilder(base)
	b.Add("", rdf.Term{}, quads)
	return b.Dataset()
}

// Builder collects a Dataset from several messages or files. It is not safe
// for concurrent use.
type Builder struct{ b *index.Builder }

// NewBuilder starts a dataset that is laid over base, which may be nil.
func NewBuilder(base *Dataset) *Builder {
	return &Builder{index.NewBuilder((*index.Dataset)(base))}
}

// Add adds the quads of one message or file. It does not keep the slice.
//
// Scope keeps their blank nodes apart from all others: give the message's ID
// or the file's name. The same scope always yields the same labels, and the
// empty one leaves them as they are.
//
// If window is not zero, a query sees the quads only inside WINDOW <window>
// { }. There, a triple pattern matches all of them, and GRAPH those in a named
// graph.
func (b *Builder) Add(scope string, window rdf.Term, quads []rdf.Quad) { b.b.Add(scope, window, quads) }

// Dataset returns what was added. The Builder must not be used after that.
func (b *Builder) Dataset() *Dataset { return (*Dataset)(b.b.Dataset()) }
