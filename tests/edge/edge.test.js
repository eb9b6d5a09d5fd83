// Runs the scenarios on each real runtime that RUNTIMES names; on all of them by default.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { stage } from "./build.js";
import { pageTest, typesTest, workerTest } from "./examples.js";
import { frontTests } from "./front.js";
import { chromium, deno, node, workerd } from "./runtimes/javascript.js";
import { wasmtime } from "./runtimes/wasmtime.js";
import { SUITES } from "./scenarios/index.js";
import { startVendor } from "./vendor.js";

const RUNTIMES = {
  node: { start: node, own: typesTest },
  deno: { start: deno },
  workerd: { start: () => workerd(), own: workerTest },
  chromium: { start: chromium, own: pageTest },
  wasmtime: { start: wasmtime, own: frontTests },
};
const PLAN = [["openai", "honest"], ["anthropic", "honest"], ["openai", "module"], ["anthropic", "module"], ["rogue", "rogue"]];
const chosen = process.env.RUNTIMES?.split(" ") ?? Object.keys(RUNTIMES);

await stage({ proxies: chosen.includes("wasmtime") });
const vendor = await startVendor();
after(vendor.stop);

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
    for (const [adapter, suite] of PLAN.filter(([, suite]) => kind !== "wasmtime" || suite !== "module")) {
      for (const name of Object.keys(SUITES[suite])) {
        test(`${adapter}: ${name}`, { timeout: 60_000 }, async () => {
          assert.equal(await runtime.run({ vendor: vendor.url, adapter, suite, name }), "");
        });
      }
    }
    RUNTIMES[kind].own?.(vendor.url, () => runtime);
  });
}
