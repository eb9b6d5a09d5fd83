// The entry for Node.js, Deno and browsers.
// @ts-self-types="./index.d.ts"

import { makeHandler } from "./handler.js";
import { providerOver } from "./jobs.js";
import { gateway } from "./load.js";
import { caller } from "./provider.js";

export { TolmachError } from "./error.js";

/** @type {typeof import("./index.js").createProvider} */
export const createProvider = (settings) => providerOver(caller(gateway, settings));

/** @type {typeof import("./index.js").createHandler} */
export const createHandler = (settings) => makeHandler(gateway, settings);

/** @type {import("./index.js").Handler | undefined} */
let handler;

/** @type {typeof import("./index.js").default} */
export default { fetch: (request) => (handler ??= createHandler({ env: globalThis.process?.env }))(request) };
