// Prints a configuration with which workerd, without Wrangler, runs a script of the current folder: `worker.js` unless
// another is named. The Worker gets the `TOLMACH_` variables that are set now, with the values that they have then.

import { readdirSync } from "node:fs";

const main = process.argv[2] ?? "worker.js";
const isModule = (/** @type {string} */ file) => /\.(js|wasm)$/.test(file) && !file.includes("node_modules");
const others = readdirSync(".", { recursive: true, encoding: "utf8" }).filter((file) => isModule(file) && file !== main);
const files = [main, ...others];
const modules = files.map((file) => {
  const name = JSON.stringify(file.replaceAll("\\", "/"));
  return `(name = ${name}, ${file.endsWith(".wasm") ? "wasm" : "esModule"} = embed ${name})`;
});
const names = ["API_KEY", "BASE_URL", "CLIENT_KEY", ...Object.keys(process.env).filter((name) => /^TOLMACH_\w+$/.test(name))];
const variables = names.map((name) => `(name = "${name}", fromEnvironment = "${name}")`);

console.log(`using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  sockets = [(name = "http", address = "127.0.0.1:8080", http = (), service = "main")],
  services = [
    (name = "main", worker = (
      compatibilityDate = "2026-12-01",
      compatibilityFlags = ["enable_request_signal"],
      bindings = [${variables.join(", ")}],
      modules = [
        ${modules.join(",\n        ")}
      ],
    )),
    (name = "internet", network = (allow = ["public", "local"], tlsOptions = (trustBrowserCas = true))),
  ],
);`);
