// A node-opcua server with security, on the given port. It keeps its certificates in the given folder.
const ua = require("node-opcua");
const [port, rootFolder] = process.argv.slice(2);

(async () => {
  const manager = (name) => new ua.OPCUACertificateManager({ rootFolder: `${rootFolder}/${name}`, automaticallyAcceptUnknownCertificate: true });
  const server = new ua.OPCUAServer({
    port: Number(port), host: "127.0.0.1", hostname: "127.0.0.1",
    serverCertificateManager: manager("applications"), userCertificateManager: manager("users"),
    securityPolicies: [ua.SecurityPolicy.Basic256Sha256], securityModes: [ua.MessageSecurityMode.SignAndEncrypt],
    userManager: { isValidUser: (name, password) => name === "operator" && password === "open sesame" },
  });
  await server.initialize();
  const space = server.engine.addressSpace, ns = space.registerNamespace("urn:test");
  const folder = (parent, name) => ns.addFolder(parent, { browseName: name, nodeId: "s=" + name });
  const add = (parent, name, value) => {
    const list = Array.isArray(value);
    const node = ns.addVariable({ componentOf: parent, browseName: name, nodeId: "s=" + name, dataType: "Double", valueRank: list ? 1 : -1 });
    node.setValueFromSource({ dataType: "Double", arrayType: list ? ua.VariantArrayType.Array : ua.VariantArrayType.Scalar, value });
    return node;
  };
  const line = folder(space.rootFolder.objects, "Line"), oven = folder(line, "Oven");
  add(add(line, "Speed", 3), "Limit", 9);
  add(oven, "Temp", 181.5);
  add(oven, "Zones", [1, 2]);
  add(oven, "Curve", Array(100).fill(7));
  await server.start();
  console.log("fingerprint " + require("crypto").createHash("sha256").update(server.getCertificate()).digest("hex"));
})();
