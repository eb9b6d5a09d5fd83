// The interface `transport` of edge/wit, over `fetch`. The guard has already checked each request and added the key.

/** @import { ErrorDetails, Fetch } from "./index.js" */
/** @typedef {[string, Uint8Array][]} Fields */
/**
 * @typedef {object} Outgoing
 * @property {string} method
 * @property {boolean} secure
 * @property {string} authority
 * @property {string} target
 * @property {Fields} headers
 * @property {Uint8Array<ArrayBuffer>} body
 * @property {bigint} totalMs
 */
/**
 * @typedef {{ tag: "head", val: { status: number, headers: Fields } } | { tag: "data", val: Uint8Array }
 *   | { tag: "end" } | { tag: "failed", val: string }} Arrival
 */
/** @typedef {{ arrivals: AsyncGenerator<Arrival>, arrived?: Arrival, closer: AbortController }} Exchange */

/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** How long an adapter that never waits may keep the thread, in milliseconds. */
const MAX_BUSY_MS = 50;

/** One call's exchanges. Each is read one chunk ahead, so a slow reader slows the vendor. */
export class Transport {
  /** @type {ErrorDetails | undefined} Why the guard stopped the adapter. */
  abortReason;
  /** @type {Map<number, Exchange>} */
  #exchanges = new Map();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #total;
  #wake = () => {};
  #lastYield = performance.now();
  #fetch;
  #signal;

  /**
   * @param {Fetch} fetch
   * @param {AbortSignal} [signal]
   */
  constructor(fetch, signal) {
    this.#fetch = fetch;
    this.#signal = signal;
    signal?.addEventListener("abort", this.closeAll);
  }

  closeAll = () => {
    this.#signal?.removeEventListener("abort", this.closeAll);
    clearTimeout(this.#total);
    for (const number of this.#exchanges.keys()) this.#close(number);
    this.#wake();
  };

  /** Lets timers and events run, which an adapter that only computes would hold up, an abort among them. */
  async shareThread() {
    if (performance.now() - this.#lastYield > MAX_BUSY_MS) await this.#wait(new Uint32Array(), 0n);
  }

  imports() {
    return {
      send: this.#send.bind(this),
      take: this.#take.bind(this),
      close: this.#close.bind(this),
      wait: this.#wait.bind(this),
      reportAbort: (/** @type {ErrorDetails["code"]} */ code, /** @type {string} */ message) => {
        this.abortReason = { code, message };
      },
    };
  }

  /**
   * @param {number} number
   * @param {Outgoing} request
   */
  #send(number, request) {
    if (this.#signal?.aborted) return;
    const closer = new AbortController();
    const exchange = { arrivals: arrivals(this.#fetch, request, closer.signal), closer };
    this.#exchanges.set(number, exchange);
    this.#readAhead(exchange);
    // The guard keeps the deadlines, but only runs while someone reads the events.
    this.#total ??= setTimeout(this.closeAll, Math.min(Number(request.totalMs) + 1, MAX_TIMER_MS));
  }

  /** @param {Exchange} exchange */
  async #readAhead(exchange) {
    exchange.arrived = (await exchange.arrivals.next()).value;
    this.#wake();
  }

  /** @param {number} number */
  #take(number) {
    const exchange = this.#exchanges.get(number);
    const arrived = exchange?.arrived;
    if (arrived) {
      exchange.arrived = undefined;
      this.#readAhead(exchange);
    }
    return arrived;
  }

  /** @param {number} number */
  #close(number) {
    const exchange = this.#exchanges.get(number);
    this.#exchanges.delete(number);
    exchange?.closer.abort();
  }

  /**
   * @param {Uint32Array} numbers
   * @param {bigint} ms
   */
  async #wait(numbers, ms) {
    if (!this.#signal?.aborted && !numbers.some((number) => this.#exchanges.get(number)?.arrived)) {
      let timer;
      await new Promise((resolve) => {
        this.#wake = () => resolve(undefined);
        timer = setTimeout(resolve, Math.min(Number(ms), MAX_TIMER_MS));
      });
      clearTimeout(timer);
      this.#lastYield = performance.now();
    }
    return !this.#signal?.aborted;
  }
}

/**
 * @param {Fetch} fetch
 * @param {Outgoing} request
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Arrival>}
 */
async function* arrivals(fetch, { method, secure, authority, target, headers, body }, signal) {
  try {
    const response = await fetch(`${secure ? "https" : "http"}://${authority}${target}`, {
      method,
      headers: headers.map(([name, value]) => [name, Array.from(value, (byte) => String.fromCharCode(byte)).join("")]),
      body: body.length > 0 ? body : undefined,
      redirect: "manual",
      credentials: "omit",
      signal,
    });
    yield { tag: "head", val: head(response) };
    const reader = response.body?.getReader();
    for (let chunk; (chunk = (await reader?.read())?.value); ) yield { tag: "data", val: chunk };
    yield { tag: "end" };
  } catch (error) {
    // Node.js says only "fetch failed", and why in the cause.
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    yield { tag: "failed", val: cause instanceof Error && cause.message ? cause.message : String(error) };
  }
}

/**
 * The encodings that `fetch` undoes while it leaves the header that names them. Any other stays in the headers, and
 * the guard refuses the response, since it could not find the key in it.
 */
function decodedEncodings() {
  if (navigator.userAgent.startsWith("Deno")) return [];
  return navigator.userAgent === "Cloudflare-Workers" ? ["gzip", "br"] : ["gzip", "br", "deflate", "zstd"];
}

/** @param {Response} response */
function head({ type, status, headers }) {
  const encoder = new TextEncoder();
  const decoded = decodedEncodings().includes(headers.get("content-encoding") ?? "");
  /** @type {Fields} */
  const fields = [...headers]
    .filter(([name]) => !(decoded && (name === "content-encoding" || name === "content-length")))
    .map(([name, value]) => [name, encoder.encode(value)]);
  // A browser hides a redirect's status.
  return { status: type === "opaqueredirect" ? 302 : status, headers: fields };
}
