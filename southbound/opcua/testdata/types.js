// Defines an enumeration and structures in a scope's namespace.
const ua = require("node-opcua");

module.exports = async function defineTypes({ space, ns }) {
  const type = (name) => (ns.findDataType(name) ?? space.findDataType(name)).nodeId;
  const field = (name, of, more) => ({ name, dataType: type(of), valueRank: -1, ...more });
  const structures = [];
  const structure = (browseName, subtypeOf, partialDefinition) => {
    const node = ns.createDataType({ browseName, isAbstract: false, subtypeOf: type(subtypeOf), partialDefinition });
    const encoding = ns.addObject({ browseName: { name: "Default Binary", namespaceIndex: 0 }, encodingOf: node, typeDefinition: "DataTypeEncodingType" });
    structures.push({ node, encoding });
  };
  const mode = ns.addEnumerationType({ browseName: "Mode", enumeration: [{ value: 0, displayName: "Off" }, { value: 5, displayName: "Auto" }] });
  structure("Point", "Structure", [field("X", "Double"), field("Y", "Float")]);
  structure("Point3", "Point", [field("Z", "Int16")]);
  structure("Choice", "Union", [field("Count", "Int32"), field("Text", "String")]);
  structure("Drive", "Structure", [
    field("Name", "String"), field("Mode", "Mode"), field("At", "Point"), field("Path", "Point", { valueRank: 1, arrayDimensions: [0] }),
    field("Limit", "UInt16", { isOptional: true }), field("Note", "String", { isOptional: true }),
  ]);
  delete space.$$extraDataTypeManager; // It knows only the namespaces of the start.
  await ua.ensureDatatypeExtracted(space);

  return {
    type,
    make: (name, fields) => space.constructExtensionObject(type(name), fields),
    // hide takes the definitions away, as on a server older than version 1.04.
    hide() {
      for (const node of [mode, ...structures.map((s) => s.node)]) {
        const read = node.readAttribute.bind(node);
        node.readAttribute = (context, attribute, ...rest) => attribute === ua.AttributeIds.DataTypeDefinition
          ? new ua.DataValue({ statusCode: ua.StatusCodes.BadAttributeIdInvalid })
          : read(context, attribute, ...rest);
      }
    },
    // publishDictionary describes the structures as such a server does.
    publishDictionary() {
      const dictionary = ns.addVariable({ browseName: "Dictionary", dataType: "ByteString", typeDefinition: "DataTypeDictionaryType" });
      for (const { node, encoding } of structures) {
        const name = node.browseName.name;
        const description = ns.addVariable({ browseName: name, dataType: "String", componentOf: dictionary, typeDefinition: "DataTypeDescriptionType" });
        description.setValueFromSource({ dataType: "String", value: name });
        encoding.addReference({ referenceType: "HasDescription", nodeId: description });
      }
      dictionary.setValueFromSource({ dataType: "ByteString", value: Buffer.from(ua.dumpToBSD(ns)) });
    },
  };
};
