// Reads a list of {shapes, data} in JSON, both in Turtle, and prints the list of
// rdf-validate-shacl's reports, in N-Triples.
const { Parser, Writer } = require("n3");
const { pathToFileURL } = require("url");

async function main() {
  const { default: Validator } = await import(pathToFileURL(require.resolve("rdf-validate-shacl")));
  const { default: factory } = await import(pathToFileURL(require.resolve("@rdfjs/dataset")));
  const read = (text) => factory.dataset(new Parser().parse(text));
  const reports = [];
  for (const { shapes, data } of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
    const report = await new Validator(read(shapes)).validate(read(data));
    reports.push(new Writer({ format: "N-Triples" }).quadsToString([...report.dataset]));
  }
  console.log(JSON.stringify(reports));
}

main();
