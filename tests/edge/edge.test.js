// Runs the scenarios on each real runtime that RUNTIMES names; on all of them by default.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { LANGUAGES, stage } from "./build.js";
import { pageTests, typesTest, workerTest } from "./examples.js";
import { frontTests } from "./front.js";
import { refusalTests } from "./refusals.js";
import { chromium, deno, node, workerd } from "./runtimes/javascript.js";
import { wasmtime } from "./runtimes/wasmtime.js";
import { SUITES } from "./scenarios/index.js";
import { startVendor } from "./vendor.js";

const WITH_FILES = [["endless", "local"], ["reader", "files"]];
const RUNTIMES = {
  node: { start: node, own: typesTest, more: WITH_FILES },
  deno: { start: deno, more: WITH_FILES },
  workerd: { start: () => workerd(), own: workerTest },
  chromium: { start: chromium, own: pageTests, more: [...WITH_FILES, ["endless", "local", "background"]] },
  wasmtime: { start: wasmtime, own: frontTests },
};
/** Each is a build and the suite that it must pass. */
const PLAN = [
  ["openai", "honest"],
  ["anthropic", "honest"],
  ...["resources", "network", "keys", "output"].map((suite) => ["rogue", suite]),
  ["handmade", "handmade"],
  ["signed", "credentials"],
  ...LANGUAGES.map((language) => [language, "language"]),
];
const IN_MODULE = [
  ["openai", "module"],
  ["tireless", "thread"],
  ["forgetful", "reused"],
  ...["tabled", "dropping", "vectored"].map((adapter) => [adapter, "remade"]),
];
const chosen = process.env.RUNTIMES?.split(" ") ?? Object.keys(RUNTIMES);

const vendor = await startVendor();
after(vendor.stop);
await stage({ proxies: chosen.includes("wasmtime"), neighbour: vendor.neighbour });

describe("edge build refuses", refusalTests);

for (const kind of chosen) {
  describe(kind, () => {
    let runtime;
    before(async () => (runtime = await RUNTIMES[kind].start(vendor.url)), { timeout: 900_000 });
    after(() => runtime?.stop());

    const plan = kind === "wasmtime" ? PLAN : [...PLAN, ...IN_MODULE];
    for (const [adapter, suite, entry] of [...plan, ...(RUNTIMES[kind].more ?? [])]) {
      for (const name of Object.keys(SUITES[suite])) {
        test(`${adapter}${entry ? `, ${entry}` : ""}: ${name}`, { timeout: 180_000 }, async () => {
          const fault = await runtime.run({ vendor: vendor.url, adapter, entry, suite, name });
          assert.ok(fault === "", fault);
        });
      }
    }
    RUNTIMES[kind].own?.(vendor.url, () => runtime);
  });
}
