// The interface `transport` of edge/wit, for one sandbox.
/// <reference path="./jspi.d.ts" />

import { Exchange } from "./exchange.js";
import { decode, encode } from "./memory.js";

/** @import { Fetch } from "./index.js" */
/** @import { Arrival } from "./exchange.js" */
/** @import { Memory } from "./memory.js" */

/** A longer timer would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** How long an adapter that never waits may keep the thread, in milliseconds. */
const MAX_BUSY_MS = 50;

/** The cases of `arrival`, in order. */
const ARRIVALS = ["head", "data", "end", "connect-timeout", "failed"];
/** The size of a header's name and value: two pointers, each with a length. */
const HEADER_BYTES = 16;

export class Transport {
  /** @type {{ code: string, message: string } | undefined} Why the guard ends the call. */
  abortReason;
  hasSent = false;
  /** @type {Map<number, Exchange>} */
  #exchanges = new Map();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** When the timer fires, if it is set. */
  #due = Infinity;
  /** When the call's time is up, once it has sent something. */
  #deadline = Infinity;
  #isClosed = false;
  #lastYield = performance.now();
  /** @type {((isWanted: boolean) => void) | undefined} Ends the guard's wait. */
  #resume;
  #fetch;

  /** @param {Fetch} fetch */
  constructor(fetch) {
    this.#fetch = fetch;
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#closeExchanges();
    this.#wake();
  }

  /** Lets timers and events run, which an adapter that only computes would hold up, an abort among them. */
  shareThread() {
    return performance.now() - this.#lastYield > MAX_BUSY_MS ? this.#sleep(0) : undefined;
  }

  /**
   * @param {() => Transport} current An instance may outlast an attempt.
   * @returns {Record<string, (memory: Memory) => ((...values: any[]) => unknown) | WebAssembly.Suspending>}
   */
  static imports(current) {
    return {
      "tolmach:edge/transport#send": (memory) => (number, ...fields) => current().#send(memory, number, fields),
      "tolmach:edge/transport#take": (memory) => (number, result) => current().#take(memory, number, result),
      "tolmach:edge/transport#close": () => (number) => current().#close(number),
      "tolmach:edge/transport#wait": (memory) =>
        new WebAssembly.Suspending((/** @type {[number, number, bigint]} */ ...values) => current().#wait(memory, ...values)),
      "tolmach:edge/transport#report-verdict": (memory) => (...texts) => current().#reportAbort(memory, texts),
      "tolmach:edge/transport#report-abort": (memory) => (...texts) => current().#reportAbort(memory, texts),
    };
  }

  /**
   * @param {Memory} memory
   * @param {number} number
   * @param {number[]} fields Those of `request`, with a pointer and a length for each list.
   */
  #send(memory, number, fields) {
    if (this.#isClosed) return;
    const list = (/** @type {number} */ place) => memory.view(fields[place], fields[place + 1]);
    const [method, authority, target] = [0, 3, 5].map((place) => decode(list(place)));
    const [secure, firstHeader, headerCount, totalMs] = [2, 7, 8, 12].map((place) => Number(fields[place]));
    /** @type {[string, string][]} */
    const headers = [];
    for (let at = firstHeader; headers.length < headerCount; at += HEADER_BYTES) {
      headers.push([decode(memory.list(at)), latin1(memory.list(at + 8))]);
    }
    const body = list(9);
    const url = `${secure ? "https" : "http"}://${authority}${target}`;
    const request = { url, method, headers, body: body.length > 0 ? body.slice() : undefined };
    this.#exchanges.set(number, new Exchange(this.#fetch, request, this.#wake));
    this.hasSent = true;
    this.#deadline = performance.now() + totalMs + 1;
  }

  /**
   * @param {Memory} memory
   * @param {number} number
   * @param {number} result
   */
  #take(memory, number, result) {
    const arrival = this.#exchanges.get(number)?.take();
    memory.bytes[result >>> 0] = arrival ? 1 : 0;
    if (arrival) putArrival(memory, (result >>> 0) + 4, arrival);
  }

  /** @param {number} number */
  #close(number) {
    this.#exchanges.get(number)?.close();
    this.#exchanges.delete(number);
  }

  #closeExchanges() {
    for (const number of this.#exchanges.keys()) this.#close(number);
  }

  /**
   * @param {Memory} memory
   * @param {number} numbers
   * @param {number} count
   * @param {bigint} ms
   */
  #wait(memory, numbers, count, ms) {
    for (let place = 0; place < count; place++) {
      if (this.#exchanges.get(memory.u32(numbers + 4 * place))?.isReady) return true;
    }
    return this.#sleep(Number(BigInt.asUintN(64, ms)));
  }

  /**
   * The guard asks again if it is woken early, so a timer that is set stays, and a token costs none.
   * @param {number} ms
   * @returns {boolean | Promise<boolean>}
   */
  #sleep(ms) {
    if (this.#isClosed) return false;
    this.#fireWithin(ms);
    return new Promise((resolve) => (this.#resume = resolve));
  }

  /** @param {number} ms */
  #fireWithin(ms) {
    const due = performance.now() + ms;
    if (due >= this.#due) return;
    clearTimeout(this.#timer);
    this.#due = due;
    this.#timer = setTimeout(this.#fire, Math.min(Math.ceil(ms), MAX_TIMER_MS));
  }

  /** The guard keeps the deadlines, but only runs while someone reads the events. */
  #fire = () => {
    const left = this.#deadline - performance.now();
    this.#due = Infinity;
    if (left <= 0) this.#closeExchanges();
    else if (this.hasSent) this.#fireWithin(left);
    this.#wake();
  };

  #wake = () => {
    this.#lastYield = performance.now();
    this.#resume?.(!this.#isClosed);
    this.#resume = undefined;
  };

  /**
   * @param {Memory} memory
   * @param {number[]} texts A pointer and a length for each.
   */
  #reportAbort(memory, texts) {
    const [code, message] = [0, 2].map((place) => decode(memory.view(texts[place], texts[place + 1])));
    this.abortReason = { code, message };
  }
}

/**
 * @param {Memory} memory
 * @param {number} at
 * @param {Arrival} arrival
 */
function putArrival(memory, at, arrival) {
  memory.bytes[at] = ARRIVALS.indexOf(arrival.kind);
  if (arrival.kind === "data") memory.putBytes(at + 4, arrival.chunks);
  if (arrival.kind === "failed") memory.putBytes(at + 4, [encode(arrival.cause)]);
  if (arrival.kind !== "head") return;
  const { status, headers } = arrival;
  const first = memory.allocate(headers.length * HEADER_BYTES, 4);
  headers.flat().forEach((text, place) => memory.putBytes(first + 8 * place, [encode(text)]));
  memory.fields(at + 4).setUint16(0, status, true);
  memory.point(at + 8, first, headers.length);
}

/** @param {Uint8Array} bytes */
function latin1(bytes) {
  let text = "";
  for (const byte of bytes) text += String.fromCharCode(byte);
  return text;
}
