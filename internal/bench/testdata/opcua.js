// Usage: node opcua.js PORT TAGS DIR. After a line on standard input, each variable
// takes the next number once a second.
const { OPCUAServer, OPCUACertificateManager, DataType } = require('node-opcua');
const [port, tags, dir] = process.argv.slice(2);

(async () => {
  const certificates = (name) => new OPCUACertificateManager({ rootFolder: `${dir}/${name}` });
  const server = new OPCUAServer({
    port: Number(port), host: '127.0.0.1', hostname: '127.0.0.1',
    serverCertificateManager: certificates('server'), userCertificateManager: certificates('users'),
  });
  await server.initialize();
  const space = server.engine.addressSpace;
  const nodes = Array.from({ length: Number(tags) }, (_, i) => space.getOwnNamespace().addVariable({
    nodeId: `s=T${i}`, browseName: `T${i}`, dataType: 'Double', value: { dataType: DataType.Double, value: -1 },
  }));
  await server.start();
  console.log('listening');
  let next = 0;
  const change = () => {
    for (const node of nodes) node.setValueFromSource({ dataType: DataType.Double, value: next++ + 0.25 });
    setTimeout(change, 1000);
  };
  process.stdin.once('data', change);
})();
