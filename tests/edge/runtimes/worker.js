// Runs the scenario that is posted to it, in workerd or Deno.

import { run } from "./scenarios/index.js";

const entry = "Deno" in globalThis ? "index" : "workerd";

export default {
  async fetch(request) {
    const job = await request.json();
    const { createProvider } = await import(`./${job.adapter}/${entry}.js`);
    return new Response(await run(createProvider, job));
  },
};
