// The one long-lived instance, which holds the host's own Rust code and all that is remembered between calls.

import { TolmachError } from "./error.js";
import build from "./generated/build.js";
import { Instance } from "./linker.js";
import { encode } from "./memory.js";
import { Sandbox } from "./sandbox.js";
import { WASI } from "./wasi.js";

/** @import { Call } from "./call.js" */
/** @import { Fetch } from "./index.js" */
/** @import { Linkage } from "./linker.js" */
/** @typedef {{ modules: WebAssembly.Module[], files: import("./sandbox.js").File[][] }} Parts Files are by provider. */
/** @typedef {{ action: (typeof ACTIONS)[number], sandbox: number, number: number, data: Uint8Array<ArrayBuffer> }} Output */
/** @typedef {(typeof INPUTS)[number]} Input */
/**
 * @typedef {object} Build What `tolmach edge build` writes.
 * @property {string} plan
 * @property {string[]} variables
 * @property {string[]} modules
 * @property {Linkage} gateway
 * @property {Linkage[]} sandboxes
 * @property {{ sandbox: number, files: { name: string, path: string }[] }[]} providers
 */

// The enums of `gateway` in edge/wit, and the size of its `output`.
const INPUTS = /** @type {const} */ (["open", "body", "body-end", "body-broken", "reply", "crash", "more", "tick", "close"]);
const ACTIONS = /** @type {const} */ (["read", "head", "data", "end", "order", "release", "sleep", "wake"]);
const OUTPUT_BYTES = 20;

const NOTHING = new Uint8Array();

/**
 * Gives a function that gives the gateway. It is made at the first call, and again if it has failed.
 * @param {() => Promise<Parts>} load
 */
export function keepGateway(load) {
  /** @type {Gateway | undefined} */
  let kept;
  return async () => {
    if (kept && !kept.hasFailed) return kept;
    if (!("Suspending" in WebAssembly)) {
      const message = "tolmach needs WebAssembly's JavaScript Promise Integration, which this runtime lacks (Node.js has it from 25)";
      throw new TolmachError({ code: "unsupported", message });
    }
    // On workerd a promise belongs to its request, so calls that come together each make one, and the first is kept.
    const parts = await load();
    const instance = new Instance(build.gateway, WASI);
    await instance.start(parts.modules);
    if (!kept || kept.hasFailed) kept = new Gateway(instance, parts);
    return kept;
  };
}

export class Gateway {
  hasFailed = false;
  /** @type {Map<number, WeakRef<Call>>} */
  #calls = new Map();
  #lastCall = 0;
  /** workerd drops a request whose client has gone without a word, and its call must not keep a provider's slot. */
  #forgotten = new FinalizationRegistry((/** @type {number} */ call) => this.close(call));
  #parts;
  #step;

  /**
   * @param {Instance} instance
   * @param {Parts} parts
   */
  constructor(instance, parts) {
    const { call: load, memory } = instance.export("load");
    const plan = encode(build.plan);
    load(memory.give(plan), plan.length);
    this.#parts = parts;
    this.#step = instance.export("step");
  }

  /** Gives a call its number. @param {Call} call */
  add(call) {
    const number = (this.#lastCall = (this.#lastCall + 1) >>> 0);
    const reference = new WeakRef(call);
    this.#calls.set(number, reference);
    this.#forgotten.register(call, number, reference);
    return number;
  }

  /** @param {number} number */
  close(number) {
    const reference = this.#calls.get(number);
    if (!reference) return;
    this.#calls.delete(number);
    this.#forgotten.unregister(reference);
    if (!this.hasFailed) this.step(number, "close");
  }

  /**
   * Gives what the call is to do, or nothing if the gateway has failed, as it does when it runs out of memory.
   * @param {number} number
   * @param {Input} input
   * @param {number} [sandbox]
   * @param {Uint8Array} [data]
   */
  step(number, input, sandbox = 0, data = NOTHING) {
    if (this.hasFailed) return undefined;
    const { call, memory, free } = this.#step;
    /** @type {Output[]} */
    const outputs = [];
    try {
      const result = call(number, INPUTS.indexOf(input), sandbox, memory.give(data), data.length);
      const count = memory.u32(result + 4);
      for (let at = memory.u32(result); outputs.length < count; at += OUTPUT_BYTES) {
        const action = ACTIONS[memory.bytes[at]];
        outputs.push({ action, sandbox: memory.u32(at + 4), number: memory.u32(at + 8), data: memory.list(at + 12).slice() });
      }
      free(result);
    } catch {
      this.hasFailed = true;
      for (const other of this.#calls.values()) other.deref()?.wake();
      return undefined;
    }
    for (const output of outputs) if (output.action === "wake") this.#calls.get(output.number)?.deref()?.wake();
    return outputs;
  }

  /**
   * @param {number} provider
   * @param {Fetch} fetch
   */
  sandbox(provider, fetch) {
    const { modules, files } = this.#parts;
    return new Sandbox(modules, build.sandboxes[build.providers[provider].sandbox], files[provider] ?? [], fetch);
  }
}
