// The worker's side of background.js.

import { TolmachError } from "./error.js";
import { gateway } from "./load.js";
import { caller } from "./provider.js";

/** @import { Order } from "./background.js" */

/** @param {MessageEvent<Order>} event */
self.onmessage = ({ data: order, ports: [port] }) => {
  const stopper = new AbortController();
  const values = work(order, stopper.signal);
  port.onmessage = async ({ data }) => {
    if (data === "stop") {
      stopper.abort();
      port.close();
      return values.return();
    }
    port.postMessage(await values.next().catch((error) => ({ error: details(error) })));
  };
};

/**
 * @param {Order} order
 * @param {AbortSignal} signal
 */
async function* work({ job, settings, request, session }, signal) {
  yield* caller(gateway, settings)(job, request, { signal, session });
}

/**
 * An error would lose its class and its fields on the way to the page.
 * @param {unknown} error
 */
function details(error) {
  if (error instanceof TolmachError) return Object.assign({ message: error.message }, error);
  return { code: "adapter-crashed", message: String(error) };
}
