package datatype

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

const uneceNamespace = "http://www.opcfoundation.org/UA/units/un/cefact"

// Properties is what a node's standard properties say of its values.
type Properties struct {
	Unit   string // as in tag.Meta
	States map[int64]string
}

// ReadProperties returns the properties of each node.
func ReadProperties(ctx context.Context, server Server, nodes ...*ua.NodeID) ([]Properties, error) {
	listings, err := browse(ctx, server, ua.BrowseDirectionForward, id.HasProperty, nodes...)
	if err != nil {
		return nil, err
	}
	all := make([]Properties, len(nodes))
	wanted := []string{"EngineeringUnits", "EnumStrings", "EnumValues", "FalseState", "TrueState"}
	var (
		properties []*ua.NodeID
		names      []string
		owners     []*Properties
	)
	for i, listing := range listings {
		for _, r := range listing.References {
			if slices.Contains(wanted, r.Name) {
				properties, names, owners = append(properties, r.Node), append(names, r.Name), append(owners, &all[i])
			}
		}
	}
	values, err := server.Read(ctx, ua.AttributeIDValue, properties...)
	for i, v := range values {
		owners[i].take(names[i], v.Value)
	}
	return all, err
}

func (p *Properties) take(name string, v wire.Variant) {
	switch name {
	case "EnumStrings":
		for i, text := range v.Texts() {
			p.name(int64(i), text)
		}
	case "FalseState":
		p.name(0, v.Scalar().Text())
	case "TrueState":
		p.name(1, v.Scalar().Text())
	}
	for _, o := range v.Objects() {
		var unit ua.EUInformation
		var state ua.EnumValueType
		switch {
		case o.Is(id.EUInformation_Encoding_DefaultBinary) && o.Decode(&unit) == nil:
			p.Unit = unitName(unit)
		case o.Is(id.EnumValueType_Encoding_DefaultBinary) && o.Decode(&state) == nil:
			p.name(state.Value, state.DisplayName.Text)
		}
	}
}

func (p *Properties) name(value int64, name string) {
	if name == "" {
		return
	}
	if p.States == nil {
		p.States = map[int64]string{}
	}
	p.States[value] = clean(name)
}

// unitName unpacks a UNECE code, whose characters are the bytes of the ID.
func unitName(unit ua.EUInformation) string {
	code := strings.TrimLeft(string(binary.BigEndian.AppendUint32(nil, uint32(unit.UnitID))), "\x00")
	wellFormed := (len(code) == 2 || len(code) == 3) && strings.Trim(code, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	if unit.NamespaceURI == uneceNamespace && wellFormed {
		return "unece:" + code
	}
	return clean(unit.DisplayName.Text)
}
