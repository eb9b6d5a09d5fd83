// What a caller gives, as the JSON that the gateway reads.

import { TolmachError } from "./error.js";
import build from "./generated/build.js";

/** @import { Fetch, Settings } from "./index.js" */

/**
 * @param {Settings} [given]
 * @returns {{ fetch: Fetch, opening: (work: unknown) => string }}
 */
export function readSettings(given) {
  const { fetch: send = fetch, env = {}, ...rest } = given ?? {};
  // Deno lists its variables only to a program that may read them all.
  const names = build.variables.filter((name) => env[name] !== undefined);
  const variables = names.map((name) => [name, text(env[name] ?? "")]);
  const settings = toJson({ ...rest, env: Object.fromEntries(variables) });
  return { fetch: send, opening: (work) => `{"settings":${settings},"work":${toJson(work)}}` };
}

/** A Worker's variable may be JSON. @param {unknown} value */
function text(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {unknown} value */
function toJson(value) {
  return JSON.stringify(value, (key, inner) => {
    // Half of a surrogate pair, as cutting a text can leave, is not valid in UTF-8.
    if (typeof inner === "string") return inner.toWellFormed();
    // JSON would make it null, which means "not set".
    if (typeof inner === "number" && !Number.isFinite(inner)) {
      throw new TolmachError({ code: "invalid-request", message: `\`${key}\` is not a finite number` });
    }
    return inner;
  });
}
