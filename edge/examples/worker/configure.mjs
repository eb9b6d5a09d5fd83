// Prints a configuration with which workerd, without Wrangler, runs the `worker.js` of the current folder.

import { globSync } from "node:fs";

const files = ["worker.js", ...globSync("**/*.{js,wasm}").filter((file) => file !== "worker.js")];
const modules = files.map((file) => {
  const name = JSON.stringify(file.replaceAll("\\", "/"));
  return `(name = ${name}, ${file.endsWith(".wasm") ? "wasm" : "esModule"} = embed ${name})`;
});
const variables = ["API_KEY", "BASE_URL", "CLIENT_KEY"].map((name) => `(name = "${name}", fromEnvironment = "${name}")`);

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
