package datatype

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/client"
	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

const schema = `<opc:TypeDictionary xmlns:opc="http://opcfoundation.org/BinarySchema/">
<opc:StructuredType Name="Choice">
  <opc:Field Name="Switch" TypeName="opc:UInt32"/>
  <opc:Field Name="A" TypeName="opc:Byte" SwitchField="Switch" SwitchValue="1"/>
  <opc:Field Name="NoOfB" TypeName="opc:Int32" SwitchField="Switch" SwitchValue="2"/>
  <opc:Field Name="B" TypeName="ua:Variant" LengthField="NoOfB" SwitchField="Switch" SwitchValue="2"/>
</opc:StructuredType>
<opc:StructuredType Name="Endless"><opc:Field Name="Self" TypeName="tns:Endless"/></opc:StructuredType>
<opc:StructuredType Name="Packed"><opc:Field Name="Bits" TypeName="opc:Bit" Length="3"/></opc:StructuredType>
<opc:StructuredType Name="Foreign"><opc:Field Name="F" TypeName="other:Thing"/></opc:StructuredType>
</opc:TypeDictionary>`

// emptyServer stands in for a server that describes nothing.
type emptyServer struct{}

func (emptyServer) Read(_ context.Context, _ ua.AttributeID, nodes ...*ua.NodeID) ([]wire.DataValue, error) {
	return make([]wire.DataValue, len(nodes)), nil
}

func (emptyServer) Browse(_ context.Context, _ ua.BrowseDirection, _ uint32, nodes ...*ua.NodeID) ([]client.Listing, error) {
	return make([]client.Listing, len(nodes)), nil
}

// flatten spells the leaves of a structure of the schema, or of a Decimal.
func flatten(t *testing.T, schema, name string, body []byte) (string, error) {
	c := NewCatalog(emptyServer{})
	c.types["i=99"] = parseDictionary(schema).lookup(name)
	encoding := map[bool]byte{true: 50, false: 99}[name == "Decimal"]
	data := append([]byte{0, encoding, 1, byte(len(body)), 0, 0, 0}, body...)
	var leaves []string
	err := c.Flatten(t.Context(), wire.Variant{Type: ua.TypeIDExtensionObject, Len: 1, Data: data}, &Type{}, func(l Leaf) {
		leaves = append(leaves, l.Member+"="+l.Value.String())
	})
	return strings.Join(leaves, " "), err
}

func TestFlatten(t *testing.T) {
	for _, c := range []struct {
		name, body, want string
		err              error
	}{
		{"Choice", "0100000007", "A=7", nil},
		{"Choice", "02000000020000000101" + "83020000000809", "B.0=true B.1.0=8 B.1.1=9", nil},
		{"Choice", "00000000", "", nil},
		{"Choice", "010000000708", "", wire.ErrMalformed},
		{"Choice", "01000000", "", wire.ErrMalformed},
		{"Endless", "", "", wire.ErrMalformed},
		{"Packed", "00", "", ErrUndescribed},
		{"Foreign", "00", "", ErrUndescribed},
		{"Decimal", "0200c7cf", "=-123.45", nil},
		{"Decimal", "fdff07", "=7e3", nil},
	} {
		body, _ := hex.DecodeString(c.body)
		if got, err := flatten(t, schema, c.name, body); !errors.Is(err, c.err) || err == nil && got != c.want {
			t.Errorf("%s %s gave %q, %v; want %q, %v", c.name, c.body, got, err, c.want, c.err)
		}
	}
}

func FuzzFlatten(f *testing.F) {
	f.Add(schema, []byte{2, 0, 0, 0, 1, 0, 0, 0, 1, 1})
	f.Fuzz(func(t *testing.T, schema string, body []byte) {
		_, err := flatten(t, schema, "Choice", body[:min(len(body), 255)])
		if err != nil && !errors.Is(err, wire.ErrMalformed) && !errors.Is(err, ErrUndescribed) {
			t.Fatal(err)
		}
	})
}
