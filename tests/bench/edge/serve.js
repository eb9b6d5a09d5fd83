// Serves the Worker on Node.js: `serve.js PORT`.

import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

import worker from "./worker.js";

const server = createServer(async (incoming, outgoing) => {
  const { url, method, headers } = incoming;
  const response = await worker.fetch(new Request(`http://localhost${url}`, { method, headers, body: await buffer(incoming) }));
  outgoing.writeHead(response.status).end(await response.bytes());
});
server.listen(Number(process.argv[2]), "127.0.0.1");
