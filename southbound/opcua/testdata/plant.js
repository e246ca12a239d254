// node-opcua servers for the Go tests. Each line of standard input is a JSON
// request {scope, code}. The code runs with the members of that Scope in reach,
// and its result is the answer. The process ends with its input.
const fs = require("fs"), os = require("os"), path = require("path"), readline = require("readline");
const ua = require("node-opcua");
const { DataType, StatusCodes, VariantArrayType } = ua;
const defineTypes = require("./types.js");

const root = fs.mkdtempSync(path.join(os.tmpdir(), "taglift-opcua-"));
const manager = (name, accept, keySize = 2048) =>
  new ua.OPCUACertificateManager({ rootFolder: path.join(root, name), automaticallyAcceptUnknownCertificate: accept, keySize });
const applications = manager("applications", true), users = manager("users", false);

// Report every change instead of sampling, so that a test may count on each.
// The interval that was asked for is kept for those that look at it.
ua.Subscription.prototype.adjustSamplingInterval = (asked, node) => ((node.askedInterval = asked), 0);

// A Scope is one test's namespace on a server, which other scopes may share.
class Scope {
  constructor(uri) {
    Object.assign(this, { uri, timers: [] });
  }

  async serve(port, options = {}, namespacesAhead = []) {
    const server = new ua.OPCUAServer({
      port, host: "127.0.0.1", hostname: "127.0.0.1",
      serverCertificateManager: applications, userCertificateManager: users,
      securityPolicies: ["None", "Basic128Rsa15", "Basic256", "Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"]
        .map((name) => ua.SecurityPolicy[name]),
      userManager: { isValidUser: (name, password) => name === "operator" && password === "pässword" },
      maxConnectionsPerEndpoint: 200,
      ...options,
      serverCapabilities: { maxSessions: 200, ...options.serverCapabilities },
    });
    await server.initialize();
    for (const uri of namespacesAhead) {
      const namespace = server.engine.addressSpace.registerNamespace(uri);
      namespace.addVariable({ browseName: "A", nodeId: "s=A", dataType: "Double", organizedBy: "ObjectsFolder" })
        .setValueFromSource({ dataType: "Double", value: -1 });
    }
    this.join(server);
    this.owner = true;
  }

  join(server) {
    this.server = server;
    this.space = server.engine.addressSpace;
    this.ns = this.space.registerNamespace(this.uri);
  }

  async stop() {
    this.timers.splice(0).forEach(clearInterval);
    if (this.owner) await this.server.shutdown(0);
    this.owner = false;
  }

  node(name) {
    return this.ns.findNode("s=" + name);
  }

  folder(name, parent) {
    return this.ns.addFolder(parent ?? this.space.rootFolder.objects, { browseName: name, nodeId: "s=" + name });
  }

  add(name, dataType, value, options = {}) {
    const adder = options.engineeringUnits ? "addAnalogDataItem" : "addVariable";
    const node = this.ns[adder]({ browseName: name, nodeId: "s=" + name, dataType, minimumSamplingInterval: 0, ...options });
    this.set(name, value);
    return node;
  }

  set(name, value, status = 0, time = new Date()) {
    const node = this.node(name), dataType = node.getBasicDataType();
    const arrayType = node.valueRank > 0 ? VariantArrayType.Array : VariantArrayType.Scalar;
    const variant = value === null ? { dataType: DataType.Null } : value instanceof ua.Variant ? value : { dataType, arrayType, value };
    node.setValueFromSource(variant, typeof status === "number" ? exactStatus(status) : status, time);
  }

  // count adds a counter, whose values have times of their own.
  count(name, every, options) {
    let n = 0;
    const node = this.add(name, "UInt32", n, options);
    this.timers.push(setInterval(() => this.set(name, ++n), every));
    return node;
  }

  // changeEverySecond counts all the nodes from first to last, a twentieth of them
  // at a time. A value bears the time that it was due, so that any delay shows.
  async changeEverySecond(nodes, first, last) {
    const start = Date.now(), parts = 20, size = nodes.length / parts;
    for (let step = 0; step < (last - first + 1) * parts; step++) {
      const due = new Date(start + (step * 1000) / parts);
      await new Promise((resolve) => setTimeout(resolve, due - Date.now()));
      const value = new ua.Variant({ dataType: DataType.Int32, value: first + Math.floor(step / parts) });
      const from = (step % parts) * size;
      for (const node of nodes.slice(from, from + size)) node.setValueFromSource(value, StatusCodes.Good, due);
    }
  }

  value(name) {
    return this.node(name).readValue().value.value;
  }

  keepHistory(node) {
    this.space.installHistoricalDataNode(node, { maxOnlineValues: 10000 });
  }

  types() {
    return defineTypes(this);
  }

  // sessions returns those of the source whose tags are in this scope.
  sessions() {
    const ours = (item) => item.node?.nodeId.namespace === this.ns.index;
    return Object.values(this.server.engine._sessions).filter((session) =>
      session.publishEngine.subscriptions.some((s) => Object.values(s.monitoredItems).some(ours)));
  }

  subscriptions() {
    return this.sessions().flatMap((session) => session.publishEngine.subscriptions);
  }

  endSessions(deleteSubscriptions) {
    for (const s of this.sessions()) this.server.engine.closeSession(s.authenticationToken, deleteSubscriptions, "Forcing");
  }
}

// exactStatus makes a status with flag bits, which the library has no names for.
function exactStatus(code) {
  const base = ua.getStatusCodeFromCode((code & 0xffff0000) >>> 0);
  return code & 0xffff ? Object.create(base, { value: { value: code } }) : base;
}

const scopes = {};
const AsyncFunction = (async () => {}).constructor;
async function answer({ scope: uri, code }) {
  const scope = (scopes[uri] ??= new Scope(uri));
  const globals = { ua, DataType, StatusCodes, scopes, users, manager, fs, require, scope };
  return new AsyncFunction(...Object.keys(globals), `with (scope) { ${code} }`)(...Object.values(globals));
}

(async () => {
  const answers = fs.createWriteStream(null, { fd: 3 });
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line)).then((result) => ({ result }), (e) => ({ error: e.stack }));
    answers.write(JSON.stringify(reply) + "\n");
  }
  fs.rmSync(root, { recursive: true, force: true });
  process.exit(0);
})();
