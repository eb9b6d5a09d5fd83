// One request of an adapter's, over `fetch`. The guard has already checked it and added the key.

/** @import { Fetch } from "./index.js" */
/** @typedef {{ url: string, method: string, headers: [string, string][], body?: Uint8Array<ArrayBuffer> }} Outgoing */
/**
 * @typedef {{ kind: "head", status: number, headers: [string, string][] } | { kind: "data", chunks: Uint8Array[] }
 *   | { kind: "end" } | { kind: "failed", cause: string }} Arrival
 */

/** An adapter often has its answer just before the body ends, and the connection is kept only if that is read. */
const MAX_LINGER_MS = 10;
/** No more is read while this much waits, so a slow reader slows the vendor. */
const READ_AHEAD_BYTES = 64 << 10;
/** A runtime hands a burst over token by token. Gathering those that come this close together halves its cost. */
const GATHER_MS = 1;

export class Exchange {
  /** @type {Arrival[]} */
  #arrivals = [];
  /** The size of the data among them. */
  #bytes = 0;
  #lastData = -Infinity;
  /** @type {ReadableStreamDefaultReader<Uint8Array> | undefined} */
  #reader;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #gathering;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #linger;
  #closer = new AbortController();
  #isReading = false;
  #isOver = false;
  #isClosed = false;
  #wake;

  /**
   * @param {Fetch} fetch
   * @param {Outgoing} request
   * @param {() => void} wake Is told when there is something to take.
   */
  constructor(fetch, request, wake) {
    this.#wake = wake;
    this.#send(fetch, request).then(this.#arrive, this.#fail);
  }

  get isReady() {
    return this.#arrivals.length > 0 && this.#gathering === undefined;
  }

  take() {
    if (!this.isReady) return undefined;
    const arrival = this.#arrivals.shift();
    if (arrival?.kind === "data") this.#bytes = 0;
    this.#read();
    return arrival;
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#gathering);
    if (this.#isOver) return;
    if (this.#isReading) this.#linger = setTimeout(() => this.#closer.abort(), MAX_LINGER_MS);
    else this.#closer.abort();
  }

  /**
   * @param {Fetch} fetch
   * @param {Outgoing} request
   * @returns {Promise<Arrival>}
   */
  async #send(fetch, { url, ...request }) {
    const response = await fetch(url, { ...request, redirect: "manual", credentials: "omit", signal: this.#closer.signal });
    this.#reader = response.body?.getReader();
    return head(response);
  }

  #read() {
    if (this.#isReading || this.#isOver || this.#bytes >= READ_AHEAD_BYTES) return;
    this.#isReading = true;
    const chunk = this.#reader?.read() ?? Promise.resolve({ value: undefined });
    chunk.then(({ value }) => this.#arrive(value ? { kind: "data", chunks: [value] } : { kind: "end" }), this.#fail);
  }

  /** @param {Arrival} arrival */
  #arrive = (arrival) => {
    this.#isReading = false;
    this.#isOver = arrival.kind === "end" || arrival.kind === "failed";
    if (this.#isClosed) {
      clearTimeout(this.#linger);
      if (!this.#isOver) this.#closer.abort();
      return;
    }
    const last = this.#arrivals.at(-1);
    if (arrival.kind === "data" && last?.kind === "data") last.chunks.push(...arrival.chunks);
    else this.#arrivals.push(arrival);
    const expectsMore = arrival.kind === "data" && this.#count(arrival.chunks[0].length);
    this.#read();
    if (expectsMore) this.#gathering ??= setTimeout(this.#announce, GATHER_MS);
    else this.#announce();
  };

  /** Notes a chunk, and gives whether it is part of a burst that there is more room for. @param {number} bytes */
  #count(bytes) {
    const previous = this.#lastData;
    this.#lastData = performance.now();
    this.#bytes += bytes;
    return this.#lastData - previous < GATHER_MS && this.#bytes < READ_AHEAD_BYTES;
  }

  #announce = () => {
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    this.#wake();
  };

  /** @param {unknown} error */
  #fail = (error) => {
    // Node.js says only "fetch failed", and why in the cause.
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    this.#arrive({ kind: "failed", cause: cause instanceof Error && cause.message ? cause.message : String(error) });
  };
}

/**
 * The encodings that `fetch` undoes while it leaves the header that names them. Any other stays in the headers, and
 * the guard refuses the response, since it could not find the key in it.
 */
function decodedEncodings() {
  if (navigator.userAgent.startsWith("Deno")) return [];
  return navigator.userAgent === "Cloudflare-Workers" ? ["gzip", "br"] : ["gzip", "br", "deflate", "zstd"];
}

/**
 * @param {Response} response
 * @returns {Arrival}
 */
function head({ type, status, headers }) {
  const decoded = decodedEncodings().includes(headers.get("content-encoding") ?? "");
  const kept = [...headers].filter(([name]) => !(decoded && (name === "content-encoding" || name === "content-length")));
  // A browser hides a redirect's status.
  return { kind: "head", status: type === "opaqueredirect" ? 302 : status, headers: kept };
}
