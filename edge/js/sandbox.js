// One attempt's use of an adapter and its guard. They start as new, so no call sees another's prompt.

import { TooManyHandles } from "./handles.js";
import { Runner } from "./runner.js";
import { Transport } from "./transport.js";

/** @import { Fetch } from "./index.js" */
/** @import { Linkage } from "./linker.js" */
/** @typedef {import("./runner.js").File} File */

const CRASHED = { code: "adapter-crashed", message: "the adapter crashed" };
const TOO_MANY_HANDLES = { code: "memory-exceeded", message: "the adapter holds too many resources" };
const PASSED_TOO_MUCH = { code: "contract-violation", message: "the adapter broke the contract: it passed more than 64 MiB at once" };
/** By the value that a metered module leaves in `tolmach:stopped`, where it may not call the guard. */
const STOPS = [
  undefined,
  { code: "fuel-exhausted", message: "the adapter used up its fuel (`limits.fuel`)" },
  { code: "memory-exceeded", message: "the adapter needs more memory than it may have (`limits.memory_mib`)" },
];

export class Sandbox {
  /** An order that ends in a trap is never answered. */
  #unanswered = 0;
  #isClosed = false;
  #cause = CRASHED;
  #modules;
  #transport;
  #runner;

  /**
   * @param {WebAssembly.Module[]} modules
   * @param {Linkage} linkage
   * @param {File[]} files
   * @param {Fetch} fetch
   */
  constructor(modules, linkage, files, fetch) {
    this.#modules = modules;
    this.#transport = new Transport(fetch);
    this.#runner = Runner.take(linkage, { transport: this.#transport, files });
  }

  /**
   * Gives the reply to an order, or throws if the adapter was stopped. None may come after `close`.
   * @param {Uint8Array} order
   */
  async run(order) {
    this.#unanswered += 1;
    try {
      await this.#transport.shareThread();
      const reply = await this.#runner.run(this.#modules, order);
      this.#unanswered -= 1;
      return reply;
    } catch (error) {
      this.#cause = this.#causeOf(error);
      throw error;
    }
  }

  /** Why it threw, as the gateway's `Crash`. */
  crash() {
    return { ...this.#cause, has_sent: this.#transport.hasSent };
  }

  close() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#transport.close();
    if (this.#unanswered === 0) this.#runner.giveBack();
  }

  /** @param {unknown} error */
  #causeOf(error) {
    const { instance } = this.#runner;
    if (this.#transport.abortReason) return this.#transport.abortReason;
    if (error instanceof TooManyHandles) return TOO_MANY_HANDLES;
    if (instance.isStarted && instance.export("has-overflowed").call()) return PASSED_TOO_MUCH;
    const stop = instance.cores.map((core) => core["tolmach:stopped"]?.value).find(Boolean);
    return STOPS[stop] ?? CRASHED;
  }
}
