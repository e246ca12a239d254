// Parses each of a JSON list of {type, text} on standard input with n3, and
// prints a list of their triples. A syntax error ends it with status 1.
const { Parser } = require('n3');

const documents = JSON.parse(require('fs').readFileSync(0, 'utf8'));
console.log(JSON.stringify(documents.map(({ type, text }) =>
  new Parser({ format: type }).parse(text).map(q => [q.subject.value, q.predicate.value, q.object.value]))));
