// An instance of an adapter with its guard and its runner, and the pool of those that are as new.

import { Instance } from "./linker.js";
import { encode } from "./memory.js";
import { Snapshot } from "./snapshot.js";
import { Transport } from "./transport.js";
import { WASI } from "./wasi.js";

/** @import { Imports, Linkage } from "./linker.js" */
/** @typedef {{ name: string, bytes: Uint8Array }} File */
/** @typedef {{ transport: Transport, files: File[] }} Surroundings */
/** @typedef {{ snapshot?: Snapshot, spares: Runner[] }} Pool */

/** For one adapter. It is about eight instances of one in Rust. */
const MAX_SPARE_BYTES = 16 << 20;

/** @type {Map<Linkage, Pool>} */
const POOLS = new Map();

export class Runner {
  instance;
  /** @type {Surroundings | undefined} Those of the attempt that has it. */
  #surroundings;
  /** @type {ReturnType<Instance["export"]> | undefined} */
  #run;
  /** @type {((...values: number[]) => Promise<number>) | undefined} */
  #suspendable;
  #pool;

  /**
   * Gives a spare one, or else one that must be started.
   * @param {Linkage} linkage
   * @param {Surroundings} surroundings
   */
  static take(linkage, surroundings) {
    const pool = POOLS.get(linkage) ?? { spares: [] };
    POOLS.set(linkage, pool);
    const runner = pool.spares.pop() ?? new Runner(linkage, pool);
    runner.#surroundings = surroundings;
    return runner;
  }

  /**
   * @param {Linkage} linkage
   * @param {Pool} pool
   */
  constructor(linkage, pool) {
    const surroundings = () => /** @type {Surroundings} */ (this.#surroundings);
    const imports = { ...WASI, ...Transport.imports(() => surroundings().transport), ...fileImports(() => surroundings().files) };
    this.instance = new Instance(linkage, imports);
    this.#pool = pool;
  }

  /**
   * Gives the reply to an order, or throws if the adapter was stopped.
   * @param {WebAssembly.Module[]} modules
   * @param {Uint8Array} order
   */
  async run(modules, order) {
    const { call, memory, free } = (this.#run ??= await this.#start(modules));
    const result = await (this.#suspendable ??= WebAssembly.promising(call))(0, memory.give(order), order.length);
    const reply = memory.list(result).slice();
    free(result);
    return reply;
  }

  /** Keeps it for another attempt, if nothing of this one would remain. It must not be running. */
  giveBack() {
    const { snapshot, spares } = this.#pool;
    this.#surroundings = undefined;
    if (snapshot && (spares.length + 1) * snapshot.bytes <= MAX_SPARE_BYTES && this.instance.reset(snapshot)) spares.push(this);
  }

  /** @param {WebAssembly.Module[]} modules */
  async #start(modules) {
    await this.instance.start(modules);
    if (this.instance.state) this.#pool.snapshot ??= new Snapshot(this.instance.state);
    return this.instance.export("run");
  }
}

/**
 * The interface `files` of edge/wit.
 * @param {() => File[]} granted
 * @returns {Imports}
 */
function fileImports(granted) {
  return {
    "tolmach:edge/files#granted": (memory) => (/** @type {number} */ result) => {
      const files = granted();
      const first = memory.allocate(16 * files.length, 8);
      files.forEach(({ name, bytes }, place) => {
        memory.putBytes(first + 16 * place, [encode(name)]);
        memory.fields(first + 16 * place).setBigUint64(8, BigInt(bytes.length), true);
      });
      memory.point(result, first, files.length);
    },
    "tolmach:edge/files#read": (memory) =>
      /** @type {(file: number, offset: bigint, length: bigint, result: number) => void} */
      (file, offset, length, result) =>
        memory.putBytes(result, [granted()[file].bytes.subarray(Number(offset), Number(offset + length))]),
  };
}
