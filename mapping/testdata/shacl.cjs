// Usage: shacl.cjs SHAPES < DATA. Prints a line for each violation. Both are Turtle.
const fs = require('node:fs');
const { pathToFileURL } = require('node:url');
const { Parser, Store } = require('n3');

const graph = (file) => new Store(new Parser().parse(fs.readFileSync(file, 'utf8')));

// The validator is an ES module, which import would not look for in NODE_PATH.
import(pathToFileURL(require.resolve('rdf-validate-shacl'))).then(async ({ default: Validator }) => {
  const report = await new Validator(graph(process.argv[2])).validate(graph(0));
  for (const result of report.results) {
    console.log(result.focusNode.value, result.sourceConstraintComponent.value);
  }
});
