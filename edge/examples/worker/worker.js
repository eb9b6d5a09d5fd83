// Answers a prompt that is posted to it with a stream of plain text.

import { createProvider, TolmachError } from "./tolmach/workerd.js";

/** @typedef {{ API_KEY?: string | null, BASE_URL?: string | null, CLIENT_KEY?: string | null }} Environment */

export default {
  /**
   * @param {Request} request
   * @param {Environment} env
   */
  async fetch(request, env) {
    if (!env.CLIENT_KEY || !(await isSame(request.headers.get("authorization"), `Bearer ${env.CLIENT_KEY}`))) {
      return new Response("Send CLIENT_KEY as a bearer token.\n", { status: 401 });
    }
    const provider = createProvider({ api_key: env.API_KEY ?? undefined, base_url: env.BASE_URL ?? undefined });
    const gone = new AbortController();
    const messages = [{ role: /** @type {const} */ ("user"), content: await request.text() }];
    const words = textOf(provider.generate({ messages }, { signal: AbortSignal.any([request.signal, gone.signal]) }));

    // Until the first word, a failure can still be an HTTP error.
    let first;
    try {
      first = await words.next();
    } catch (error) {
      if (!(error instanceof TolmachError)) throw error;
      return new Response(`${error.code}: ${error.message}\n`, { status: 502 });
    }
    const body = new ReadableStream({
      start: (out) => out.enqueue(first.value ?? new Uint8Array()),
      async pull(out) {
        const { value } = await words.next();
        if (value) out.enqueue(value);
        else out.close();
      },
      cancel: () => gone.abort(),
    });
    return new Response(body, { headers: { "content-type": "text/plain; charset=utf-8" } });
  },
};

/** @param {AsyncIterable<import("./tolmach/index.js").Event>} events */
async function* textOf(events) {
  for await (const event of events) if (event.type === "text") yield new TextEncoder().encode(event.text);
}

/**
 * Compares digests, so that the time it takes tells nothing of the key.
 * @param {...(string | null)} texts
 */
async function isSame(...texts) {
  const digests = texts.map((text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text ?? "")));
  const [one, other] = await Promise.all(digests);
  return new Uint8Array(one).join() === new Uint8Array(other).join();
}
