package datatype

import (
	"cmp"
	"context"
	"encoding/xml"
	"slices"
	"strconv"
	"strings"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/ua"
)

// dictionary is the types of an OPC Binary schema, by name. Servers older than
// version 1.04 describe their structures in no other way.
type dictionary map[string]*Type

type schemaField struct {
	Name        string `xml:",attr"`
	TypeName    string `xml:",attr"`
	Length      int    `xml:",attr"`
	LengthField string `xml:",attr"`
	SwitchField string `xml:",attr"`
	SwitchValue string `xml:",attr"`
}

// fromDictionary returns a data type's layout, or nil. The way leads from the
// type to its encoding, to the node that holds its name, and to that one's parent.
func (c *Catalog) fromDictionary(ctx context.Context, node *ua.NodeID) (*layout, error) {
	encodings, err := browse(ctx, c.server, ua.BrowseDirectionForward, id.HasEncoding, node)
	if err != nil {
		return nil, err
	}
	var encoding *ua.NodeID
	for _, r := range encodings[0].References {
		if r.Name == "Default Binary" {
			encoding = r.Node
		}
	}
	description, err := c.neighbour(ctx, encoding, ua.BrowseDirectionForward, id.HasDescription)
	if err != nil {
		return nil, err
	}
	holder, err := c.neighbour(ctx, description, ua.BrowseDirectionInverse, id.HasComponent)
	if err != nil || holder == nil {
		return nil, err
	}
	types, known := c.dictionaries[holder.String()]
	if !known {
		schema, err := c.attribute(ctx, holder, ua.AttributeIDValue)
		if err != nil {
			return nil, err
		}
		types = parseDictionary(schema.Scalar().Text())
		c.dictionaries[holder.String()] = types
	}
	name, err := c.attribute(ctx, description, ua.AttributeIDValue)
	t := types[name.Scalar().Text()]
	if err != nil || t == nil {
		return nil, err
	}
	c.types[encoding.String()] = t
	return t.layout, nil
}

// parseDictionary returns the types of a schema, or none if it is malformed.
func parseDictionary(text string) dictionary {
	var schema struct {
		Structures []struct {
			Name     string        `xml:",attr"`
			BaseType string        `xml:",attr"`
			Fields   []schemaField `xml:"Field"`
		} `xml:"StructuredType"`
		Enumerations []struct {
			Name   string `xml:",attr"`
			Bits   int    `xml:"LengthInBits,attr"`
			Values []struct {
				Name  string `xml:",attr"`
				Value int64  `xml:",attr"`
			} `xml:"EnumeratedValue"`
		} `xml:"EnumeratedType"`
	}
	if xml.Unmarshal([]byte(text), &schema) != nil {
		return nil
	}
	types := dictionary{}
	for _, e := range schema.Enumerations {
		carriers := map[int]ua.TypeID{8: ua.TypeIDByte, 16: ua.TypeIDUint16, 32: ua.TypeIDInt32}
		t := &Type{Builtin: carriers[cmp.Or(e.Bits, 32)], enumeration: true, States: map[int64]string{}}
		for _, v := range e.Values {
			t.States[v.Value] = v.Name
		}
		types[e.Name] = t
	}
	for _, s := range schema.Structures {
		types[s.Name] = &Type{Builtin: ua.TypeIDExtensionObject}
	}
	for _, s := range schema.Structures {
		l := types.layout(s.Fields)
		if l != nil && localName(s.BaseType) == "Union" {
			l.union = true // even where the schema leaves the switch out
		}
		types[s.Name].layout = l
	}
	for _, s := range schema.Structures {
		types[s.Name].layout = types[s.Name].layout.inherit(types.lookup(s.BaseType).layout)
	}
	return types
}

// layout recognises the patterns in which a schema spells arrays, optional
// fields and unions. It returns nil for fields that follow none of them.
func (d dictionary) layout(fields []schemaField) *layout {
	l := &layout{}
	var flags []string
	bits := 0
	for ; len(fields) > 0 && localName(fields[0].TypeName) == "Bit"; fields = fields[1:] {
		flags, bits = append(flags, fields[0].Name), bits+cmp.Or(fields[0].Length, 1)
	}
	if l.masked = bits != 0; l.masked && bits != 32 {
		return nil
	}
	if l.union = !l.masked && len(fields) > 1 && fields[1].SwitchField == fields[0].Name; l.union {
		fields = fields[1:]
	}
	for i, f := range fields {
		if i+1 < len(fields) && fields[i+1].LengthField == f.Name {
			continue // It is the count that every array begins with.
		}
		member := field{name: f.Name, of: d.lookup(f.TypeName), optional: l.masked && f.SwitchField != ""}
		switch {
		case f.Length != 0,
			f.LengthField != "" && (i == 0 || fields[i-1].Name != f.LengthField),
			l.union && f.SwitchValue != strconv.Itoa(len(l.fields)+1),
			member.optional && slices.Index(flags, f.SwitchField) != 0,
			f.SwitchField != "" && !l.union && !l.masked:
			return nil
		case member.optional:
			flags = flags[1:]
		}
		if f.LengthField != "" {
			member.dimensions = 1
		}
		l.fields = append(l.fields, member)
	}
	return l
}

// lookup returns the type that a field names.
func (d dictionary) lookup(qualified string) *Type {
	name := localName(qualified)
	if t := d[name]; t != nil && !strings.HasPrefix(qualified, "opc:") && !strings.HasPrefix(qualified, "ua:") {
		return t
	}
	if name == "CharArray" {
		name = "String"
	}
	// The built-in types, by their numbers.
	kind := ua.TypeID(slices.Index([]string{
		"Boolean", "SByte", "Byte", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64", "Float", "Double", "String",
		"DateTime", "Guid", "ByteString", "XmlElement", "NodeId", "ExpandedNodeId", "StatusCode", "QualifiedName",
		"LocalizedText", "ExtensionObject", "DataValue", "Variant", "DiagnosticInfo",
	}, name) + 1)
	return &Type{Builtin: kind, abstract: kind == ua.TypeIDExtensionObject}
}

func localName(qualified string) string { return qualified[strings.IndexByte(qualified, ':')+1:] }
