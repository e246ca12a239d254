// Prints the lines of NDJSON-LD on standard input as a log of N-Quads.
const jsonld = require("jsonld");

const documentLoader = (url) => Promise.reject(new Error(`${url} is not fetched`));

(async () => {
  console.log('VERSION "1.2-messages"');
  for (const line of require("fs").readFileSync(0, "utf8").split("\n").filter(Boolean)) {
    console.log((await jsonld.toRDF(JSON.parse(line), { format: "application/n-quads", documentLoader })) + "MESSAGE");
  }
})();
