// The gateway of a runtime that reads its own modules and files: Node.js, Deno or a browser.

import { TolmachError } from "./error.js";
import { keepGateway } from "./gateway.js";
import build from "./generated/build.js";

/** @type {Promise<import("./gateway.js").Parts> | undefined} */
let loaded;

export const gateway = keepGateway(() => (loaded ??= loadAll()));

async function loadAll() {
  try {
    const reading = Promise.all(build.providers.map((provider) => Promise.all(provider.files.map(read))));
    const [modules, files] = await Promise.all([Promise.all(build.modules.map(compile)), reading]);
    return { modules, files };
  } catch (cause) {
    // A download that failed may work for the next call.
    loaded = undefined;
    throw new TolmachError({ code: "unavailable", message: `the adapter can't be loaded: ${cause}` }, { cause });
  }
}

/** @param {string} name */
async function compile(name) {
  const source = await open(name);
  return source instanceof Response ? WebAssembly.compileStreaming(source) : WebAssembly.compile(source);
}

/** @param {{ name: string, path: string }} file */
async function read({ name, path }) {
  const source = await open(path);
  return { name, bytes: source instanceof Response ? new Uint8Array(await source.arrayBuffer()) : source };
}

/** @param {string} path */
async function open(path) {
  const url = new URL(`./generated/${path}`, import.meta.url);
  if (url.protocol === "file:") return process.getBuiltinModule("node:fs/promises").readFile(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} gave HTTP ${response.status}`);
  return response;
}
