// The entry for Node.js, Deno and browsers.
// @ts-self-types="./index.d.ts"

import { TolmachError } from "./error.js";
import granted from "./generated/files.js";
import names from "./generated/names.js";
import { makeProvider } from "./provider.js";

export { TolmachError };

/** @type {Promise<import("./provider.js").Parts> | undefined} */
let loaded;

/** @type {typeof import("./index.js").createProvider} */
export function createProvider(settings) {
  return makeProvider(settings, () => (loaded ??= loadAll()));
}

async function loadAll() {
  try {
    const [cores, files] = await Promise.all([Promise.all(names.map(compile)), Promise.all(granted.map(read))]);
    return { cores: Object.fromEntries(cores), files };
  } catch (cause) {
    // A download that failed may work for the next call.
    loaded = undefined;
    throw new TolmachError({ code: "unavailable", message: `the adapter can't be loaded: ${cause}` }, { cause });
  }
}

/** @param {string} name */
async function compile(name) {
  const source = await open(name);
  return [name, await (source instanceof Response ? WebAssembly.compileStreaming(source) : WebAssembly.compile(source))];
}

/** @param {string} name */
async function read(name) {
  const source = await open(`files/${name}`);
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
