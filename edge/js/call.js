// Drives one call of the gateway: its sandboxes, its timer and its request's body.
//
// On workerd, I/O and timers belong to the request that made them. So a call touches only its own, and another call
// can do no more than wake it.

import { TolmachError } from "./error.js";
import { encode } from "./memory.js";
import { MAX_TIMER_MS } from "./transport.js";

/** @import { Gateway, Input, Output } from "./gateway.js" */
/** @import { Fetch } from "./index.js" */
/** @import { Sandbox } from "./sandbox.js" */
/** @typedef {{ fetch: Fetch, signal?: AbortSignal, body?: ReadableStream<Uint8Array> | null }} Surroundings */

/** workerd ends a request that waits for nothing of its own, as one in a provider's queue does. */
const KEEP_ALIVE_MS = 60_000;

export class Call {
  /** Has the call take a step, within its own request. */
  wake = () => {};
  /** @type {Output[]} The pieces of the response that have not been read. */
  #pieces = [];
  /** @type {Map<number, Sandbox>} */
  #sandboxes = new Map();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {ReadableStreamDefaultReader<Uint8Array> | undefined} */
  #body;
  /** @type {(() => void) | undefined} Tells the reader to look again. */
  #notify;
  /** @type {{ reason: unknown } | undefined} */
  #failure;
  #owesMore = false;
  #isReading = false;
  #isOver = false;
  #gateway;
  #number;
  #surroundings;

  /**
   * @param {Gateway} gateway
   * @param {string} opening
   * @param {Surroundings} surroundings
   */
  constructor(gateway, opening, surroundings) {
    surroundings.signal?.throwIfAborted();
    surroundings.signal?.addEventListener("abort", this.#abort);
    this.#gateway = gateway;
    this.#surroundings = surroundings;
    this.#number = gateway.add(this);
    this.#awaitWake();
    this.#step("open", 0, encode(opening));
  }

  /** The next piece of the response, or nothing after the last. */
  async next() {
    if (this.#pieces.length === 0 && this.#owesMore) {
      this.#owesMore = false;
      this.#step("more");
    }
    while (this.#pieces.length === 0 && !this.#isOver) {
      const notified = new Promise((resolve) => (this.#notify = () => resolve(undefined)));
      this.#keepAlive();
      await notified;
    }
    if (this.#failure) throw this.#failure.reason;
    return this.#pieces.shift();
  }

  /** Whether the pieces that have come are all. */
  get isOver() {
    return this.#isOver;
  }

  close() {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#surroundings.signal?.removeEventListener("abort", this.#abort);
    clearTimeout(this.#timer);
    for (const sandbox of this.#sandboxes.values()) sandbox.close();
    this.#sandboxes.clear();
    this.#gateway.close(this.#number);
    this.#tell();
  }

  #abort = () => this.#fail(this.#surroundings.signal?.reason);

  /** @param {unknown} reason */
  #fail(reason) {
    this.#failure = { reason };
    this.close();
  }

  #tell() {
    this.#notify?.();
    this.#notify = undefined;
  }

  async #awaitWake() {
    while (!this.#isOver) {
      await new Promise((resolve) => (this.wake = () => resolve(undefined)));
      this.#step("tick");
    }
  }

  #keepAlive() {
    const isIdle = this.#timer === undefined && this.#sandboxes.size === 0 && !this.#isReading;
    if (isIdle && this.#notify) this.#sleep(KEEP_ALIVE_MS);
  }

  /**
   * @param {Input} input
   * @param {number} [sandbox]
   * @param {Uint8Array} [data]
   */
  #step(input, sandbox, data) {
    if (this.#isOver) return;
    const outputs = this.#gateway.step(this.#number, input, sandbox, data);
    if (!outputs) return this.#fail(new TolmachError({ code: "overloaded", message: "the gateway failed, and starts afresh" }));
    for (const output of outputs) this.#obey(output);
    this.#keepAlive();
  }

  /** @param {Output} output */
  #obey(output) {
    const { action, sandbox, number, data } = output;
    switch (action) {
      case "read":
        return this.#read();
      case "head":
      case "data":
        this.#pieces.push(output);
        this.#owesMore ||= action === "data";
        return this.#tell();
      case "end":
        return this.close();
      case "order":
        return this.#run(sandbox, number, data);
      case "release":
        this.#sandboxes.get(sandbox)?.close();
        return this.#sandboxes.delete(sandbox);
      case "sleep":
        return this.#sleep(number);
    }
  }

  async #read() {
    this.#isReading = true;
    /** @type {[Input, Uint8Array?]} */
    let answer;
    try {
      const chunk = await (this.#body ??= this.#surroundings.body?.getReader())?.read();
      answer = chunk?.value ? ["body", chunk.value] : ["body-end"];
    } catch {
      answer = ["body-broken"];
    }
    this.#isReading = false;
    this.#step(answer[0], 0, answer[1]);
  }

  /**
   * @param {number} number
   * @param {number} provider
   * @param {Uint8Array} order
   */
  #run(number, provider, order) {
    const sandbox = this.#sandboxes.get(number) ?? this.#gateway.sandbox(provider, this.#surroundings.fetch);
    this.#sandboxes.set(number, sandbox);
    sandbox.run(order).then(
      (reply) => this.#step("reply", number, reply),
      () => this.#step("crash", number, encode(JSON.stringify(sandbox.crash()))),
    );
  }

  /** @param {number} ms */
  #sleep(ms) {
    clearTimeout(this.#timer);
    const tick = () => {
      this.#timer = undefined;
      this.#step("tick");
    };
    this.#timer = setTimeout(tick, Math.min(ms, MAX_TIMER_MS));
  }
}
