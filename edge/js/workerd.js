// The entry for Cloudflare's workerd.

import modules from "./generated/modules.js";
import { makeProvider } from "./provider.js";

export { TolmachError } from "./error.js";

/** @type {typeof import("./index.js").createProvider} */
export function createProvider(settings) {
  return makeProvider(settings, async () => ({ cores: modules, files: [] }));
}
