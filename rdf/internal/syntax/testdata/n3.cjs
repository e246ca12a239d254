// Parses standard input with n3, in the format that the argument names, and
// prints the quads of each delimited message as JSON.
const { Parser } = require("n3");

const plain = (t) =>
  t.termType === "Quad"
    ? { type: t.termType, parts: [t.subject, t.predicate, t.object, t.graph].map(plain) }
    : { type: t.termType, value: t.value, language: t.language, direction: t.direction, datatype: t.datatype?.value };

const messages = [];
let pending = [];
const parser = new Parser({ format: process.argv[2], directives: ["message"], parseUnsupportedVersions: true });
parser.parse(require("fs").readFileSync(0, "utf8"), {
  onDirective() {
    messages.push(pending);
    pending = [];
  },
  onQuad(error, quad) {
    if (error) throw error;
    if (quad) pending.push(plain(quad));
    else console.log(JSON.stringify(pending.length ? [...messages, pending] : messages));
  },
});
