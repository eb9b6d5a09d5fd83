// The API. Every check and decision is made inside the component, by the host's own Rust code.

import { instantiate } from "./generated/component.js";
import { Transport } from "./transport.js";
import { wasi } from "./wasi.js";

/** @import { CallOptions, ErrorDetails, Event, Provider, Settings } from "./index.js" */
/** @typedef {() => Promise<Record<string, WebAssembly.Module>>} Modules */
/**
 * @typedef {object} Calls The interface `calls` of edge/wit.
 * @property {(settings: string, request: string) => Promise<string>} generate
 * @property {() => Promise<string>} next
 * @property {(settings: string) => Promise<string>} models
 */

export class TolmachError extends Error {
  name = "TolmachError";

  /**
   * @param {ErrorDetails} details
   * @param {ErrorOptions} [options]
   */
  constructor({ message, ...details }, options) {
    super(message, options);
    Object.assign(this, details);
  }
}

/**
 * @param {Settings | undefined} given
 * @param {Modules} modules
 * @returns {Provider}
 */
export function makeProvider(given, modules) {
  const { fetch: send = fetch, ...rest } = given ?? {};
  const settings = toJson(rest);
  return {
    async *generate(request, { signal } = {}) {
      const json = toJson(request);
      const transport = new Transport(send, signal);
      try {
        const call = await open(modules, transport, signal);
        /** @type {(Event | ({ type: "error" } & ErrorDetails))[]} */
        let batch = await call((calls) => calls.generate(settings, json));
        for (; ; batch = await call((calls) => calls.next())) {
          for (const event of batch) {
            signal?.throwIfAborted();
            if (event.type === "error") {
              const { type: _, ...details } = event;
              throw new TolmachError(details);
            }
            yield event;
            if (event.type === "done") return;
          }
        }
      } finally {
        transport.closeAll();
      }
    },

    async models({ signal } = {}) {
      const transport = new Transport(send, signal);
      try {
        const call = await open(modules, transport, signal);
        const { models, error } = await call((calls) => calls.models(settings));
        if (error) throw new TolmachError(error);
        return models;
      } finally {
        transport.closeAll();
      }
    },
  };
}

/**
 * Makes a fresh instance, so that no call sees another's prompt, and gives a way to call it.
 * @param {Modules} modules
 * @param {Transport} transport
 * @param {CallOptions["signal"]} signal
 */
async function open(modules, transport, signal) {
  signal?.throwIfAborted();
  if (!("Suspending" in WebAssembly)) {
    const message = "this runtime lacks WebAssembly's JavaScript Promise Integration (JSPI); use a newer one";
    throw new TolmachError({ code: "unsupported", message });
  }
  const cores = await modules();
  const imports = wasi({ "tolmach:edge/transport": transport.imports() });
  /** @type {{ calls: Calls }} */
  const { calls } = await instantiate((/** @type {string} */ name) => cores[name], imports);

  return async (/** @type {(calls: Calls) => Promise<string>} */ work) => {
    signal?.throwIfAborted();
    let json;
    try {
      json = await work(calls);
    } catch (cause) {
      signal?.throwIfAborted();
      throw new TolmachError(transport.lastWords ?? { code: "adapter-crashed", message: "the adapter crashed" }, { cause });
    }
    signal?.throwIfAborted();
    return JSON.parse(json);
  };
}

/** @param {unknown} value */
function toJson(value) {
  return JSON.stringify(value, (key, inner) => {
    // Half of a surrogate pair, as cutting a text can leave, is not valid in UTF-8.
    if (typeof inner === "string") return inner.toWellFormed();
    // JSON would make it null, which means "not set".
    if (typeof inner === "number" && !Number.isFinite(inner)) {
      throw new TolmachError({ code: "invalid-request", message: `\`${key}\` is not a finite number` });
    }
    return inner;
  });
}
