// The API. Every check and decision is made inside the component, by the host's own Rust code.

import { TolmachError } from "./error.js";
import { instantiate } from "./generated/component.js";
import { Transport } from "./transport.js";
import { wasi } from "./wasi.js";

/** @import { CallOptions, ErrorDetails, Event, Provider, Settings } from "./index.js" */
/** @typedef {{ cores: Record<string, WebAssembly.Module>, files: { name: string, bytes: Uint8Array }[] }} Parts */
/**
 * @typedef {object} Calls The interface `calls` of edge/wit.
 * @property {(settings: string, request: string) => Promise<string>} generate
 * @property {() => Promise<string>} next
 * @property {(settings: string) => Promise<string>} models
 */

/**
 * @param {Settings | undefined} given
 * @param {() => Promise<Parts>} load
 * @returns {Provider}
 */
export function makeProvider(given, load) {
  const { fetch: send = fetch, ...rest } = given ?? {};
  const settings = toJson(rest);
  return {
    async *generate(request, { signal } = {}) {
      const json = toJson(request);
      const transport = new Transport(send, signal);
      try {
        const call = await open(load, transport, signal);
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
        const call = await open(load, transport, signal);
        const { Ok: models, Err: error } = await call((calls) => calls.models(settings));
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
 * @param {() => Promise<Parts>} load
 * @param {Transport} transport
 * @param {CallOptions["signal"]} signal
 */
async function open(load, transport, signal) {
  signal?.throwIfAborted();
  if (!("Suspending" in WebAssembly)) {
    const message = "this runtime lacks WebAssembly's JavaScript Promise Integration (JSPI); use a newer one";
    throw new TolmachError({ code: "unsupported", message });
  }
  const { cores, files } = await load();
  const imports = wasi({
    "tolmach:edge/transport": transport.imports(),
    "tolmach:edge/files": {
      granted: () => files.map(({ name, bytes }) => [name, BigInt(bytes.length)]),
      /** @type {(file: number, offset: bigint, length: bigint) => Uint8Array} */
      read: (file, offset, length) => files[file].bytes.subarray(Number(offset), Number(offset + length)),
    },
  });
  /** @type {{ calls: Calls }} */
  const { calls } = await instantiate((/** @type {string} */ name) => cores[name], imports);

  return async (/** @type {(calls: Calls) => Promise<string>} */ work) => {
    await transport.shareThread();
    signal?.throwIfAborted();
    let json;
    try {
      json = await work(calls);
    } catch (cause) {
      signal?.throwIfAborted();
      throw new TolmachError(transport.abortReason ?? { code: "adapter-crashed", message: "the adapter crashed" }, { cause });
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
