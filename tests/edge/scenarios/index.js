import credentials from "./credentials.js";
import files from "./files.js";
import handmade from "./handmade.js";
import honest from "./honest.js";
import keys from "./keys.js";
import { rig } from "./kit.js";
import language from "./language.js";
import { remade, reused } from "./leftovers.js";
import local from "./local.js";
import module from "./module.js";
import network from "./network.js";
import output from "./output.js";
import resources from "./resources.js";
import thread from "./thread.js";

export const SUITES = { credentials, files, handmade, honest, keys, language, local, module, network, output, remade, resources, reused, thread };

/** Runs one scenario, and gives what went wrong, if anything. */
export async function run(createProvider, { vendor, suite, name, overHttp }) {
  try {
    await SUITES[suite][name]({ ...rig(createProvider, vendor), overHttp });
    return "";
  } catch (error) {
    return `${error}\n${error.stack}`;
  }
}
