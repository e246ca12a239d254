// Reads a list of jobs in JSON, each {data, format, base, queries}, and prints a
// list of {dump, answers, cpu}. An answer is SPARQL JSON, or N-Triples for a
// CONSTRUCT. A job without queries has its data dumped as N-Triples, and cpu is
// the milliseconds that loading and querying took.
const { Store, defaultGraph } = require("oxigraph");

const done = JSON.parse(require("fs").readFileSync(0, "utf8")).map((job) => {
  const start = process.cpuUsage();
  const store = new Store();
  store.load(job.data, { format: job.format, base_iri: job.base || undefined, no_transaction: true });
  const answers = (job.queries ?? []).map((query) =>
    store.query(query, { results_format: /\bCONSTRUCT\b/.test(query) ? "application/n-triples" : "json" }),
  );
  const { user, system } = process.cpuUsage(start);
  const dump = job.queries ? "" : store.dump({ format: "application/n-triples", from_graph_name: defaultGraph() });
  store.free();
  return { dump, answers, cpu: (user + system) / 1000 };
});
console.log(JSON.stringify(done));
