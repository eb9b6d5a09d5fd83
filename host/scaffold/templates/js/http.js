// HTTP through the host. The runtime's own `fetch` keeps a handle for each read, so a long stream would use them all up.

import { handle } from "wasi:http/outgoing-handler@0.2.10";
import { Fields, OutgoingBody, OutgoingRequest } from "wasi:http/types@0.2.10";

/** @import { IncomingResponse } from "wasi:http/types@0.2.10" */

// WASI takes no more in one blocking write.
const LARGEST_WRITE = 4096;
/** @type {(resource: any) => void} */
const release = (resource) => resource[Symbol.dispose ?? Symbol.for("dispose")]();

/** A response whose body is still to be read. */
export class Reply {
  /** @param {IncomingResponse} response */
  constructor(response) {
    this.status = response.status();
    // A resource must outlive those that came from it.
    this.response = response;
    this.body = response.consume();
    this.stream = this.body.stream();
  }

  /** @returns {Generator<string>} The body, as it arrives. */
  *pieces() {
    const decoder = new TextDecoder();
    try {
      while (true) yield decoder.decode(this.stream.blockingRead(BigInt(65536)), { stream: true });
    } catch (/** @type {any} */ error) {
      if (error.payload?.tag !== "closed") throw new Error("the connection broke");
    }
  }

  /** @returns {Generator<string>} The whole lines of the body, as they arrive. */
  *lines() {
    let unfinished = "";
    for (const piece of this.pieces()) {
      const lines = piece.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      yield* lines;
    }
  }
}

/**
 * Sends a request, to which the host adds the key.
 * @type {(url: string, contentType: string, text: string) => Reply}
 */
export function post(url, contentType, text) {
  const [place, encoder] = [new URL(url), new TextEncoder()];
  const request = new OutgoingRequest(Fields.fromList([["content-type", encoder.encode(contentType)]]));
  request.setMethod({ tag: "post" });
  request.setScheme(place.protocol === "https:" ? { tag: "HTTPS" } : { tag: "HTTP" });
  request.setAuthority(place.host);
  request.setPathWithQuery(place.pathname + place.search);
  const body = request.body();
  const future = handle(request, undefined);

  const [stream, content] = [body.write(), encoder.encode(text)];
  for (let start = 0; start < content.length; start += LARGEST_WRITE) {
    stream.blockingWriteAndFlush(content.slice(start, start + LARGEST_WRITE));
  }
  release(stream);
  OutgoingBody.finish(body, undefined);

  const arrival = future.subscribe();
  arrival.block();
  release(arrival);
  const answer = future.get();
  if (answer?.tag !== "ok" || answer.val.tag !== "ok") throw new Error("the vendor did not answer");
  return new Reply(answer.val.val);
}
