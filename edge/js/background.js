// The entry that runs the adapter in a Web Worker, so that one that computes leaves the page free.
// @ts-self-types="./background.d.ts"

import { TolmachError } from "./error.js";
import { providerOver } from "./jobs.js";

export { TolmachError };

/** @import { CallOptions, ErrorDetails, Order } from "./background.js" */
/** @typedef {{ value?: any, done?: boolean, error?: ErrorDetails }} Reply */

/** @type {{ worker: Worker, failed: AbortSignal } | undefined} All providers share it, so the files load once. */
let running;

/** @type {typeof import("./background.js").createProvider} */
export function createProvider(settings) {
  return providerOver((job, request, options) => call({ job, settings, request, session: options?.session }, options));
}

function start() {
  const worker = new Worker(new URL("./background-worker.js", import.meta.url), { type: "module" });
  const failure = new AbortController();
  worker.onerror = () => {
    worker.terminate();
    running = undefined;
    failure.abort(new TolmachError({ code: "unavailable", message: "the adapter's worker can't be loaded, or failed" }));
  };
  return { worker, failed: failure.signal };
}

/**
 * Each call has a channel of its own, and asks for one value at a time, so the worker does nothing that isn't wanted.
 * @param {Order} order
 * @param {CallOptions} [options]
 */
async function* call(order, { signal } = {}) {
  signal?.throwIfAborted();
  const { worker, failed } = (running ??= start());
  const ended = AbortSignal.any(signal ? [signal, failed] : [failed]);
  const { port1: port, port2 } = new MessageChannel();
  /** @type {(reply: Reply) => void} */
  let deliver = () => {};
  const stop = () => {
    port.postMessage("stop");
    port.close();
    deliver({});
  };
  port.onmessage = ({ data }) => deliver(data);
  ended.addEventListener("abort", stop);
  try {
    worker.postMessage(order, [port2]);
    for (;;) {
      port.postMessage("next");
      /** @type {Reply} */
      const { value, done, error } = await new Promise((resolve) => (deliver = resolve));
      ended.throwIfAborted();
      if (error) throw new TolmachError(error);
      if (done) return;
      yield value;
      ended.throwIfAborted();
    }
  } finally {
    ended.removeEventListener("abort", stop);
    stop();
  }
}
