// The entry for Node.js, Deno and browsers.
// @ts-self-types="./index.d.ts"

import names from "./generated/names.js";
import { makeProvider } from "./provider.js";

export { TolmachError } from "./provider.js";

/** @type {Promise<Record<string, WebAssembly.Module>> | undefined} */
let compiled;

/** @type {typeof import("./index.js").createProvider} */
export function createProvider(settings) {
  return makeProvider(settings, () => (compiled ??= compileAll()));
}

async function compileAll() {
  try {
    return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await compile(name)])));
  } catch (error) {
    // A download that failed may work for the next call.
    compiled = undefined;
    throw error;
  }
}

/** @param {string} name */
async function compile(name) {
  const url = new URL(`./generated/${name}`, import.meta.url);
  if (url.protocol !== "file:") return WebAssembly.compileStreaming(fetch(url));
  return WebAssembly.compile(await process.getBuiltinModule("node:fs/promises").readFile(url));
}
