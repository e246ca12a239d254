package press

import (
	"github.com/gopcua/opcua/id"
	"github.com/gopcua/opcua/server"
	"github.com/gopcua/opcua/ua"
)

// addNodes builds the address space, and returns the variables' IDs by name.
func addNodes(srv *server.Server, m *machine) map[string]*ua.NodeID {
	// Index 1 is a server's own namespace, which makes the plant's index 2.
	server.NewNodeNameSpace(srv, "urn:taglift:demo:press")
	plant := server.NewNodeNameSpace(srv, "urn:plant")
	add := func(path, name string, class ua.NodeClass, dataType uint32, value server.ValueFunc) *server.Node {
		return plant.AddNode(server.NewNode(ua.NewStringNodeID(plant.ID(), path), server.Attributes{
			ua.AttributeIDNodeClass:   server.DataValueFromValue(int32(class)),
			ua.AttributeIDBrowseName:  server.DataValueFromValue(&ua.QualifiedName{NamespaceIndex: plant.ID(), Name: name}),
			ua.AttributeIDDataType:    server.DataValueFromValue(ua.NewNumericExpandedNodeID(0, dataType)),
			ua.AttributeIDAccessLevel: server.DataValueFromValue(uint8(ua.AccessLevelTypeCurrentRead)),
		}, nil, value))
	}
	folder := add("Press", "Press", ua.NodeClassObject, id.FolderType, nil)
	srv.Node(server.ObjectsFolder).AddRef(folder, id.Organizes, true)

	states := []*ua.LocalizedText{ua.NewLocalizedText("idle"), ua.NewLocalizedText("running"), ua.NewLocalizedText("fault")}
	ids := map[string]*ua.NodeID{}
	for _, v := range []struct {
		name, description string
		dataType          uint32
		property          string
		propertyType      uint32
		propertyValue     any
	}{
		{"Force", "Ram force", id.Float, "EngineeringUnits", id.EUInformation, unit("B47", "kN")},
		{"OilTemp", "Hydraulic oil temperature", id.Double, "EngineeringUnits", id.EUInformation, unit("CEL", "°C")},
		{name: "Strokes", description: "Strokes since the start", dataType: id.UInt32},
		{"State", "Machine state", id.Int32, "EnumStrings", id.LocalizedText, states},
	} {
		path := "Press." + v.name
		node := add(path, v.name, ua.NodeClassVariable, v.dataType, func() *ua.DataValue {
			s := m.read(v.name)
			return &ua.DataValue{
				EncodingMask: ua.DataValueValue | ua.DataValueSourceTimestamp, Value: ua.MustVariant(s.value), SourceTimestamp: s.at,
			}
		})
		node.SetDescription(v.description, "")
		node.Description().UpdateMask()
		folder.AddRef(node, id.HasComponent, true)
		ids[v.name] = node.ID()
		if v.property != "" {
			value := server.DataValueFromValue(v.propertyValue)
			property := add(path+"."+v.property, v.property, ua.NodeClassVariable, v.propertyType, func() *ua.DataValue { return value })
			node.AddRef(property, id.HasProperty, true)
		}
	}
	return ids
}

// unit describes an engineering unit by its UNECE code.
func unit(code, symbol string) *ua.ExtensionObject {
	var packed int32
	for _, c := range code {
		packed = packed<<8 | c
	}
	return ua.NewExtensionObject(&ua.EUInformation{
		NamespaceURI: "http://www.opcfoundation.org/UA/units/un/cefact",
		UnitID:       packed, DisplayName: ua.NewLocalizedText(symbol), Description: ua.NewLocalizedText(symbol),
	})
}
