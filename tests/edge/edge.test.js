// Runs the scenarios on each real runtime that RUNTIMES names; on all of them by default.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { LANGUAGES, pack, STAGE, stage } from "./build.js";
import { pageTests, typesTest, workerTest } from "./examples.js";
import { frontTests } from "./front.js";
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
  ["rogue", "rogue"],
  ["rogue", "resources"],
  ["signed", "credentials"],
  ...LANGUAGES.map((language) => [language, "language"]),
];
const IN_MODULE = [["openai", "module"], ["anthropic", "module"], ["tireless", "thread"]];
const chosen = process.env.RUNTIMES?.split(" ") ?? Object.keys(RUNTIMES);

await stage({ proxies: chosen.includes("wasmtime") });
const vendor = await startVendor();
after(vendor.stop);

test("a single component can't carry files", async () => {
  await assert.rejects(pack("endless", "-o", join(STAGE, "endless.wasm")), /add --js/);
});

for (const kind of chosen) {
  describe(kind, () => {
    let runtime;
    before(async () => (runtime = await RUNTIMES[kind].start(vendor.url)), { timeout: 900_000 });
    after(() => runtime?.stop());

    test("start-up", async (context) => {
      const report = await runtime.run({ vendor: vendor.url, adapter: "openai", suite: "measure", name: "calls" });
      assert.match(report, /^first call/);
      context.diagnostic(`${kind}: ${report}`);
    });
    const plan = kind === "wasmtime" ? PLAN : [...PLAN, ...IN_MODULE];
    for (const [adapter, suite, entry] of [...plan, ...(RUNTIMES[kind].more ?? [])]) {
      for (const name of Object.keys(SUITES[suite])) {
        test(`${adapter}${entry ? `, ${entry}` : ""}: ${name}`, { timeout: 180_000 }, async () => {
          assert.equal(await runtime.run({ vendor: vendor.url, adapter, entry, suite, name }), "");
        });
      }
    }
    RUNTIMES[kind].own?.(vendor.url, () => runtime);
  });
}
