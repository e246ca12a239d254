// Package datatype learns a server's data types, and flattens their values to
// scalars.
package datatype

import (
	"context"
	"slices"
	"strings"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
	"github.com/taglift/taglift/tag"
)

const (
	maxTypes  = 20_000 // that are learnt in a session
	maxFields = 10_000 // of a structure that inherits some
)

// Type is how values of a data type are encoded, and what they mean.
type Type struct {
	// Builtin is the type that carries the values: TypeIDExtensionObject for a
	// structure, TypeIDVariant for any, and TypeIDNull if it is not known.
	Builtin ua.TypeID
	// States names the values of an enumeration.
	States map[int64]string

	enumeration bool
	abstract    bool    // its values say which structure they are
	layout      *layout // of a structure that the server describes
}

// IsQuantity reports whether the values are numbers that measure something.
func (t *Type) IsQuantity() bool {
	return t.Builtin >= ua.TypeIDSByte && t.Builtin <= ua.TypeIDDouble && !t.enumeration
}

// layout is the fields of a structure, in their order.
type layout struct {
	fields []field
	masked bool // a mask comes first, with a bit for each optional field
	union  bool // the number of the only field comes first
}

// inherit puts a parent's fields first. A description should begin with them
// anyway, but not all do.
func (l *layout) inherit(parent *layout) *layout {
	if l == nil || parent == nil || len(parent.fields) == 0 || len(l.fields) > 0 && l.fields[0].name == parent.fields[0].name {
		return l
	}
	if len(parent.fields)+len(l.fields) > maxFields {
		return nil
	}
	return &layout{slices.Concat(parent.fields, l.fields), l.masked || parent.masked, l.union}
}

type field struct {
	name       string
	of         *Type
	dimensions int // 0 for a scalar
	optional   bool
}

// Server is what a Catalog asks. The methods are those of client.Session.
type Server interface {
	Read(ctx context.Context, attribute ua.AttributeID, nodes ...*ua.NodeID) ([]wire.DataValue, error)
	Browse(ctx context.Context, direction ua.BrowseDirection, kind uint32, nodes ...*ua.NodeID) ([]client.Listing, error)
}

// Catalog is the types of one session, learnt as they are needed. It must be
// discarded after a request fails, and is not safe for concurrent use.
type Catalog struct {
	server       Server
	types        map[string]*Type // by the ID of the data type or of its encoding
	dictionaries map[string]dictionary
}

// NewCatalog returns an empty catalog.
func NewCatalog(server Server) *Catalog {
	return &Catalog{server: server, types: map[string]*Type{}, dictionaries: map[string]dictionary{}}
}

// builtin returns a type that every server has, or nil.
func builtin(node *ua.NodeID) *Type {
	switch n := node.IntID(); {
	case wire.IsStandard(node, id.Decimal):
		return &Type{Builtin: ua.TypeIDExtensionObject, abstract: true}
	case node.Namespace() != 0 || n == 0 || n > id.Enumeration:
		return nil
	case n == id.Enumeration:
		return &Type{Builtin: ua.TypeIDInt32, enumeration: true}
	case n > id.DiagnosticInfo: // Number, Integer and UInteger
		return &Type{Builtin: ua.TypeIDVariant}
	default:
		return &Type{Builtin: ua.TypeID(n), abstract: n == id.Structure}
	}
}

// Of returns the type that a DataType node stands for. node may be nil.
func (c *Catalog) Of(ctx context.Context, node *ua.NodeID) (*Type, error) {
	if node == nil {
		return &Type{}, nil
	}
	if t, known := c.types[node.String()]; known {
		return t, nil
	}
	if t := builtin(node); t != nil {
		c.types[node.String()] = t
		return t, nil
	}
	t := &Type{}
	if len(c.types) >= maxTypes {
		return t, nil
	}
	c.types[node.String()] = t // before it is filled, since it may contain itself
	parentNode, err := c.neighbour(ctx, node, ua.BrowseDirectionInverse, id.HasSubtype)
	if err != nil {
		return nil, err
	}
	parent, err := c.Of(ctx, parentNode)
	if err != nil {
		return nil, err
	}
	t.Builtin, t.States, t.enumeration = parent.Builtin, parent.States, parent.enumeration
	if t.enumeration || t.Builtin == ua.TypeIDExtensionObject || t.Builtin == ua.TypeIDNull {
		err = c.define(ctx, node, t, parent)
	}
	return t, err
}

// define fills in an enumeration or a structure from its DataTypeDefinition,
// or else in the ways that servers had before version 1.04.
func (c *Catalog) define(ctx context.Context, node *ua.NodeID, t, parent *Type) error {
	abstract, err := c.attribute(ctx, node, ua.AttributeIDIsAbstract)
	if err != nil {
		return err
	}
	t.abstract = abstract.Scalar() == tag.Bool(true)
	definition, err := c.attribute(ctx, node, ua.AttributeIDDataTypeDefinition)
	if err != nil {
		return err
	}
	for _, o := range definition.Objects() {
		var enum ua.EnumDefinition
		var structure ua.StructureDefinition
		switch {
		case o.Is(id.EnumDefinition_Encoding_DefaultBinary) && o.Decode(&enum) == nil && len(enum.Fields) > 0 && t.enumeration:
			t.States = map[int64]string{}
			for _, f := range enum.Fields {
				t.States[f.Value] = clean(f.Name, f.DisplayName.Text)
			}
			return nil
		case o.Is(id.StructureDefinition_Encoding_DefaultBinary) && o.Decode(&structure) == nil:
			t.Builtin = ua.TypeIDExtensionObject
			return c.defineStructure(ctx, t, parent, &structure)
		}
	}
	if t.enumeration {
		properties, err := ReadProperties(ctx, c.server, node)
		if err == nil && properties[0].States != nil {
			t.States = properties[0].States
		}
		return err
	}
	t.layout, err = c.fromDictionary(ctx, node)
	return err
}

func (c *Catalog) defineStructure(ctx context.Context, t, parent *Type, definition *ua.StructureDefinition) error {
	kind := definition.StructureType
	subtyped := kind == ua.StructureTypeStructureWithSubtypedValues || kind == ua.StructureTypeUnionWithSubtypedValues
	l := &layout{
		masked: kind == ua.StructureTypeStructureWithOptionalFields,
		union:  kind == ua.StructureTypeUnion || kind == ua.StructureTypeUnionWithSubtypedValues,
	}
	for _, f := range definition.Fields {
		of, err := c.Of(ctx, f.DataType)
		if err != nil {
			return err
		}
		if subtyped && f.IsOptional { // Here the flag means that subtypes are allowed.
			if of.Builtin == ua.TypeIDExtensionObject {
				of = &Type{Builtin: ua.TypeIDExtensionObject, abstract: true}
			} else {
				of = &Type{Builtin: ua.TypeIDVariant}
			}
		}
		l.fields = append(l.fields, field{clean(f.Name), of, int(max(f.ValueRank, 0)), l.masked && f.IsOptional})
	}
	t.layout = l.inherit(parent.layout)
	if encoding := definition.DefaultEncodingID; encoding.String() != "i=0" && c.types[encoding.String()] == nil {
		c.types[encoding.String()] = t
	}
	return nil
}

// encodedAs returns the type that has an encoding.
func (c *Catalog) encodedAs(ctx context.Context, encoding *ua.NodeID) (*Type, error) {
	if t, known := c.types[encoding.String()]; known {
		return t, nil
	}
	node, err := c.neighbour(ctx, encoding, ua.BrowseDirectionInverse, id.HasEncoding)
	if err != nil {
		return nil, err
	}
	t, err := c.Of(ctx, node)
	if err == nil && len(c.types) < maxTypes {
		c.types[encoding.String()] = t
	}
	return t, err
}

// neighbour follows a node's first reference of a kind. It gives nil for none,
// and for a nil node.
func (c *Catalog) neighbour(ctx context.Context, node *ua.NodeID, direction ua.BrowseDirection, kind uint32) (*ua.NodeID, error) {
	if node == nil {
		return nil, nil
	}
	listings, err := browse(ctx, c.server, direction, kind, node)
	if err != nil || len(listings[0].References) == 0 {
		return nil, err
	}
	return listings[0].References[0].Node, nil
}

// browse is Server.Browse, but a server that refuses it just has no references.
func browse(ctx context.Context, server Server, direction ua.BrowseDirection, kind uint32, nodes ...*ua.NodeID) ([]client.Listing, error) {
	listings, err := server.Browse(ctx, direction, kind, nodes...)
	if client.Is(err, ua.StatusBadServiceUnsupported, ua.StatusBadNotImplemented, ua.StatusBadUserAccessDenied) {
		return make([]client.Listing, len(nodes)), nil
	}
	return listings, err
}

func (c *Catalog) attribute(ctx context.Context, node *ua.NodeID, attribute ua.AttributeID) (wire.Variant, error) {
	values, err := c.server.Read(ctx, attribute, node)
	if err != nil {
		return wire.Variant{}, err
	}
	return values[0].Value, nil
}

// clean returns the first of the names that is not empty, as valid UTF-8.
func clean(names ...string) string {
	for _, name := range names {
		if name != "" {
			return strings.ToValidUTF8(name, "\uFFFD")
		}
	}
	return ""
}
