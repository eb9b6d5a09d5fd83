// Only workers load the package here, one after the other, so Node would like to unload it between them.

import { once } from "node:events";
import { Worker } from "node:worker_threads";

for (let round = 0; round < 3; round++) {
  const [code] = await once(new Worker(new URL("chat.mjs", import.meta.url)), "exit");
  if (code !== 0) process.exit(code);
}
