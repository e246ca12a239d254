// Usage: node kinesalite.js PORT DIR. Its own command would bind every interface.
const [port, path] = process.argv.slice(2);
require('kinesalite')({ path, createStreamMs: 0, deleteStreamMs: 0, updateStreamMs: 0, shardLimit: 1000 })
  .listen(Number(port), '127.0.0.1', () => console.log('listening'));
