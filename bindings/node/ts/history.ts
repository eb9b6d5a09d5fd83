import { withErrors } from "./error.js";
import type { Message, RequestMessage } from "./model.js";
import { addon } from "./native.js";
import { pack, unpack } from "./packed.js";

/** A conversation as JSON text, with its media and signatures, in a form that every later version can read. */
export function dumpHistory(messages: readonly RequestMessage[]): string {
  return withErrors(() => addon.dumpHistory(pack(messages)));
}

/** The messages of a conversation that was stored from any language. */
export function loadHistory(stored: string): Message[] {
  return unpack(withErrors(() => addon.loadHistory(stored)));
}
