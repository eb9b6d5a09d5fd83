// The library's API. Every check and decision is made in the gateway, by the host's own Rust code.

import { Call } from "./call.js";
import { TolmachError } from "./error.js";
import { decode } from "./memory.js";
import { readSettings } from "./settings.js";

/** @import { Gateway } from "./gateway.js" */

/**
 * Gives the function that does any job.
 * @param {() => Promise<Gateway>} gateway
 * @param {import("./index.js").Settings} [settings]
 * @returns {import("./jobs.js").Caller}
 */
export function caller(gateway, settings) {
  const { fetch, opening } = readSettings(settings);
  return async function* (job, request, { signal, session } = {}) {
    signal?.throwIfAborted();
    const work = opening({ job: { name: job, request, session } });
    const call = new Call(await gateway(), work, { fetch, signal });
    try {
      for (let piece; (piece = await call.next()); ) {
        for (const value of JSON.parse(decode(piece.data))) {
          signal?.throwIfAborted();
          if (value.type === "error") {
            const { type: _, ...details } = value;
            throw new TolmachError(details);
          }
          yield value;
        }
      }
    } finally {
      call.close();
    }
  };
}
