// The entry for Cloudflare's workerd.

import { keepGateway } from "./gateway.js";
import modules from "./generated/modules.js";
import { makeHandler } from "./handler.js";
import { providerOver } from "./jobs.js";
import { caller } from "./provider.js";

export { TolmachError } from "./error.js";

const gateway = keepGateway(async () => ({ modules, files: [] }));

/** @type {typeof import("./index.js").createProvider} */
export const createProvider = (settings) => providerOver(caller(gateway, settings));

/** @type {typeof import("./index.js").createHandler} */
export const createHandler = (settings) => makeHandler(gateway, settings);

/** @type {typeof import("./index.js").default} */
export default { fetch: (request, env) => createHandler({ env })(request) };
