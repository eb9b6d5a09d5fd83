// The `fetch` handler. The gateway answers with the code of `tolmach serve`.

import { Call } from "./call.js";
import { TolmachError } from "./error.js";
import { decode } from "./memory.js";
import { readSettings } from "./settings.js";

/** @import { Gateway } from "./gateway.js" */
/** @import { Handler, Settings } from "./index.js" */

/**
 * @param {() => Promise<Gateway>} gateway
 * @param {Settings} [settings]
 * @returns {Handler}
 */
export function makeHandler(gateway, settings) {
  const { fetch, opening } = readSettings(settings);
  return async ({ method, url, headers, body, signal }) => {
    const { pathname, search } = new URL(url);
    const work = opening({ http: { method, target: pathname + search, headers: [...headers] } });
    try {
      return await respond(new Call(await gateway(), work, { fetch, signal, body }));
    } catch (error) {
      if (!(error instanceof TolmachError)) throw error;
      return Response.json({ error: { code: error.code, message: error.message } }, { status: 500 });
    }
  };
}

/** @param {Call} call */
async function respond(call) {
  const head = await call.next();
  const init = head && { status: head.number, headers: JSON.parse(decode(head.data)) };
  if (call.isOver) return new Response((await call.next())?.data, init);
  let isCancelled = false;
  /** @type {UnderlyingDefaultSource<Uint8Array>} */
  const source = {
    async pull(body) {
      const piece = await call.next();
      if (piece) body.enqueue(piece.data);
      else if (!isCancelled) body.close();
    },
    cancel() {
      isCancelled = true;
      call.close();
    },
  };
  return new Response(new ReadableStream(source), init);
}
