// A fresh instance of an adapter and its guard, for one attempt. So no call sees another's prompt.

import { Instance } from "./linker.js";
import { encode } from "./memory.js";
import { Transport } from "./transport.js";
import { WASI } from "./wasi.js";

/** @import { Fetch } from "./index.js" */
/** @import { Imports, Linkage } from "./linker.js" */
/** @typedef {{ name: string, bytes: Uint8Array }} File */

/** By the value that a metered module leaves in `tolmach:stopped`, where it may not call the guard. */
const STOPS = [
  { code: "adapter-crashed", message: "the adapter crashed" },
  { code: "fuel-exhausted", message: "the adapter used up its fuel (`limits.fuel`)" },
  { code: "memory-exceeded", message: "the adapter needs more memory than it may have (`limits.memory_mib`)" },
];

export class Sandbox {
  #transport;
  #instance;
  #runner;

  /**
   * @param {WebAssembly.Module[]} modules
   * @param {Linkage} linkage
   * @param {File[]} files
   * @param {Fetch} fetch
   */
  constructor(modules, linkage, files, fetch) {
    this.#transport = new Transport(fetch);
    this.#instance = new Instance(linkage, { ...WASI, ...this.#transport.imports(), ...fileImports(files) });
    this.#runner = this.#instance.start(modules).then(() => {
      const runner = this.#instance.export("run");
      return { ...runner, call: WebAssembly.promising(runner.call) };
    });
  }

  /**
   * Gives the reply to an order, or throws if the adapter was stopped.
   * @param {Uint8Array} order
   */
  async run(order) {
    const { call, memory, free } = await this.#runner;
    await this.#transport.shareThread();
    const result = await call(0, memory.give(order), order.length);
    const reply = memory.list(result).slice();
    free(result);
    return reply;
  }

  /** Why it threw, as the gateway's `Crash`. */
  crash() {
    const stop = this.#instance.cores.map((core) => core["tolmach:stopped"]?.value).find(Boolean);
    return { ...(this.#transport.abortReason ?? STOPS[stop] ?? STOPS[0]), has_sent: this.#transport.hasSent };
  }

  close() {
    this.#transport.close();
  }
}

/**
 * The interface `files` of edge/wit.
 * @param {File[]} files
 * @returns {Imports}
 */
function fileImports(files) {
  return {
    "tolmach:edge/files#granted": (memory) => (/** @type {number} */ result) => {
      const first = memory.allocate(16 * files.length, 8);
      files.forEach(({ name, bytes }, place) => {
        memory.putBytes(first + 16 * place, encode(name));
        memory.fields(first + 16 * place).setBigUint64(8, BigInt(bytes.length), true);
      });
      memory.point(result, first, files.length);
    },
    "tolmach:edge/files#read": (memory) =>
      /** @type {(file: number, offset: bigint, length: bigint, result: number) => void} */
      (file, offset, length, result) =>
        memory.putBytes(result, files[file].bytes.subarray(Number(offset), Number(offset + length))),
  };
}
