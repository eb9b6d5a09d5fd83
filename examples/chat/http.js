// What a web framework would give.

/** @import { IncomingMessage } from "node:http" */

const MAX_FORM_BYTES = 64 << 10;

/** A failure whose message is for the user. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Refuses another site's page, also one whose name leads to this machine. @param {IncomingMessage} request */
export function checkOrigin({ method, headers, socket }) {
  const isOwnName = ["127.0.0.1", "localhost"].some((name) => headers.host === `${name}:${socket.localPort}`);
  const isOwnPage = method === "GET" || headers.origin === `http://${headers.host}`;
  if (!isOwnName || !isOwnPage) throw new Refusal(403, "This request is not from the application's own page.");
}

/** @type {(request: IncomingMessage, maxBytes: number) => Promise<Buffer>} */
export async function readBytes(request, maxBytes) {
  // Node reads no more than this length. A body that has none is refused too.
  if (!(Number(request.headers["content-length"]) <= maxBytes)) {
    const limit = maxBytes >> 20 ? `${maxBytes >> 20} MiB` : `${maxBytes >> 10} KiB`;
    throw new Refusal(413, `That is larger than ${limit}.`);
  }
  const chunks = [];
  for await (const chunk of request) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** @type {(request: IncomingMessage) => Promise<URLSearchParams>} */
export async function readForm(request) {
  return new URLSearchParams(String(await readBytes(request, MAX_FORM_BYTES)));
}
