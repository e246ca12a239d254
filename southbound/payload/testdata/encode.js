// Prints, in hexadecimal, a message of pump.proto as protobuf.js encodes it.
const [file, type, json] = process.argv.slice(2);
const message = require("protobufjs").loadSync(file).lookupType(type);
console.log(Buffer.from(message.encode(message.fromObject(JSON.parse(json))).finish()).toString("hex"));
