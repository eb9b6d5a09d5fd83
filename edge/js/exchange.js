// One request of an adapter's, over `fetch`. The guard has already checked it and added the key.

/** @import { Fetch } from "./index.js" */
/** @typedef {{ url: string, method: string, headers: [string, string][], body?: Uint8Array<ArrayBuffer> }} Outgoing */
/**
 * @typedef {{ kind: "head", status: number, headers: [string, string][] } | { kind: "data", bytes: Uint8Array }
 *   | { kind: "end" } | { kind: "failed", cause: string }} Arrival
 */

/** An adapter often has its answer just before the body ends, and the connection is kept only if that is read. */
const MAX_LINGER_MS = 10;

/** It is read one chunk ahead, so a slow reader slows the vendor. */
export class Exchange {
  /** @type {Arrival | undefined} */
  arrived;
  /** @type {ReadableStreamDefaultReader<Uint8Array> | undefined} */
  #reader;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #linger;
  #closer = new AbortController();
  #isOver = false;
  #isClosed = false;
  #wake;

  /**
   * @param {Fetch} fetch
   * @param {Outgoing} request
   * @param {() => void} wake Is told of each arrival.
   */
  constructor(fetch, request, wake) {
    this.#wake = wake;
    this.#send(fetch, request).then(this.#arrive, this.#fail);
  }

  take() {
    const { arrived } = this;
    this.arrived = undefined;
    if (arrived && !this.#isOver) this.#read();
    return arrived;
  }

  close() {
    this.#isClosed = true;
    if (this.#isOver) return;
    if (this.#reader && !this.arrived) this.#linger = setTimeout(() => this.#closer.abort(), MAX_LINGER_MS);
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
    const chunk = this.#reader?.read() ?? Promise.resolve({ value: undefined });
    chunk.then(({ value }) => this.#arrive(value ? { kind: "data", bytes: value } : { kind: "end" }), this.#fail);
  }

  /** @param {Arrival} arrival */
  #arrive = (arrival) => {
    this.#isOver = arrival.kind === "end" || arrival.kind === "failed";
    if (this.#isClosed) {
      clearTimeout(this.#linger);
      if (!this.#isOver) this.#closer.abort();
      return;
    }
    this.arrived = arrival;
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
