// An edge node made with Eclipse Tahu's sparkplug-client.
// Usage: node.js URL [count]. With "count" its device counts five times a second.
const client = require("sparkplug-client").newClient({
  serverUrl: process.argv[2], username: "node", password: "node",
  groupId: "plant", edgeNode: "js", clientId: "js", keepalive: 60,
});

const metric = (name, type, value, more) => ({ name, type, value, ...more });
const payload = (...metrics) => ({ timestamp: Date.now(), metrics });
const motor = (more, ...metrics) => ({ metrics, ...more });
let count = 0;

function births() {
  client.publishNodeBirth(payload(
    metric("Node Control/Rebirth", "Boolean", false),
    metric("Motor", "Template", motor(
      { isDefinition: true, parameters: [{ name: "Poles", type: "Int32", value: 4 }] },
      metric("rpm", "Int16", 0), metric("on", "Boolean", false))),
    metric("Int8", "Int8", -1), metric("Int16", "Int16", -87), metric("Int32", "Int32", -12), metric("Int64", "Int64", -5000000000),
    metric("UInt8", "UInt8", 255), metric("UInt16", "UInt16", 65535), metric("UInt32", "UInt32", 4000000000), metric("UInt64", "UInt64", 2 ** 53),
    metric("Float", "Float", 0.1), metric("Double", "Double", 1e-3), metric("Boolean", "Boolean", true),
    metric("String", "String", "Größe"), metric("Text", "Text", "text"), metric("UUID", "UUID", "0-1"),
    metric("DateTime", "DateTime", 1767225600120), metric("Bytes", "Bytes", Buffer.from("abc")), metric("File", "File", Buffer.from("abc")),
    metric("Null", "Int32", null),
    metric("Table", "DataSet", { numOfColumns: 2, columns: ["id", "t"], types: ["String", "Int16"], rows: [["a", -1], ["b", 2]] }),
  ));
  client.publishDeviceBirth("oven", payload(
    metric("Count", "Int32", count, { alias: 1 }),
    metric("Temp", "Double", 181.5, {
      alias: 2, metadata: { description: "Oven temperature" }, properties: { engUnit: { type: "String", value: "°C" } },
    }),
    metric("M1", "Template", motor({ templateRef: "Motor" }, metric("rpm", "Int16", -1450), metric("on", "Boolean", true)), { alias: 3 }),
  ), { compress: true });
}

const data = (options, ...metrics) => client.publishDeviceData("oven", payload(...metrics), options);
const temp = (value, more) => ({ alias: 2, type: "Double", value, ...more });

const commands = {
  data() {
    data({}, temp(1));
    data({ compress: true }, temp(2));
    data({ compress: true, algorithm: "GZIP" }, temp(3));
    data({}, temp(4, { properties: { Quality: { type: "Int32", value: 0 } } }), temp(5, { isHistorical: true }),
      { alias: 1, type: "Int32", value: 6, isTransient: true });
    data({}, { alias: 3, type: "Template", value: motor({ templateRef: "Motor" }, metric("rpm", "Int16", 7)) });
  },
  skip() {
    client.incrementSeqNum();
    data({}, temp(8));
  },
  ddeath: () => client.publishDeviceDeath("oven", { timestamp: Date.now() }),
};

client.on("birth", () => {
  births();
  // The broker has passed the births on once it has answered this.
  client.subscribeTopic("unused", { qos: 0 }, () => console.log("born"));
});
client.on("error", (e) => console.log(e.message));
client.on("ncmd", (p) => p.metrics.some((m) => m.name === "Node Control/Rebirth" && m.value === true) && births());
require("readline").createInterface({ input: process.stdin }).on("line", (line) => commands[line]());
if (process.argv[3] === "count") {
  setInterval(() => client.connected && data({}, { alias: 1, type: "Int32", value: ++count }), 200);
}
