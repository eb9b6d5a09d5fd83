// The example Worker and page, and the types of the module that they use.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { exec, HERE, STAGE } from "./build.js";
import { workerd } from "./runtimes/javascript.js";
import { KEY, rig } from "./scenarios/kit.js";

const promptOf = (call) => call.request.messages[0].content;

export function workerTest(vendor) {
  test("the example Worker streams to those who have its key", async (context) => {
    const { script } = rig(undefined, vendor);
    const server = await workerd("worker", { API_KEY: KEY, BASE_URL: `${vendor}/v1`, CLIENT_KEY: "client" });
    context.after(server.stop);
    const post = (call, key = "client") =>
      fetch(server.url, { method: "POST", body: promptOf(call), headers: { authorization: `Bearer ${key}` } });
    assert.equal((await post(script("say"), "wrong")).status, 401);
    assert.match(await (await post(script("busy"))).text(), /^rate-limit: /);

    const call = script("steps");
    const words = (await post(call)).body.pipeThrough(new TextDecoderStream()).getReader();
    for (const word of ["one ", "två ", "三", undefined]) {
      assert.equal((await words.read()).value, word);
      await call.release();
    }
    // workerd learns that a client has gone only when it writes.
    const endless = script("endless");
    await (await post(endless)).body.cancel();
    assert.deepEqual(await endless.closed(), { whole: false });
  });
}

export function pageTest(vendor, runtime) {
  test("the example page streams, stops and shows errors", async () => {
    const { script } = rig(undefined, vendor);
    const { page, url } = runtime();
    await page.goto(`${url}/page/index.html`);
    await page.getByLabel("Base URL").fill(`${vendor}/v1`);
    await page.getByLabel("Key").fill(KEY);
    const shows = (selector, hasText) => page.locator(selector, { hasText }).waitFor();
    const ask = async (call) => {
      await page.getByLabel("Prompt").fill(promptOf(call));
      await page.getByRole("button", { name: "Ask" }).click();
      return call;
    };

    await ask(script("busy"));
    await shows("#status.failed", "rate-limit");
    const stalled = await ask(script("stall"));
    await shows("#answer", "one");
    await page.getByRole("button", { name: "Stop" }).click();
    await shows("#status", "Stopped.");
    assert.deepEqual(await stalled.closed(), { whole: false });
    const call = await ask(script("steps"));
    for (const text of ["one", "one två", "one två 三"]) await shows("#answer", text).then(call.release);
    await shows("#status", "7 tokens in, 3 out");
    await page.screenshot({ path: join(STAGE, "page.png") });
  });
}

export function typesTest() {
  test("the module and the examples pass tsc", async () => {
    // What jco and the build write has no types of its own.
    const declarations = {
      "component.d.ts": "export function instantiate(...args: unknown[]): Promise<any>;",
      "modules.d.ts": "declare const modules: Record<string, WebAssembly.Module>; export default modules;",
    };
    for (const [name, text] of Object.entries(declarations)) writeFileSync(join(STAGE, "worker/tolmach/generated", name), text);
    const files = ["page/page.js", "worker/worker.js", "worker/configure.mjs", "worker/tolmach/index.js", "worker/tolmach/workerd.js"];
    const flags = "--noEmit --strict --allowJs --checkJs --target esnext --module nodenext --types node".split(" ");
    const tsc = exec(join(HERE, "node_modules/.bin/tsc"), [...flags, ...files.map((file) => join(STAGE, file))], { cwd: HERE });
    assert.equal((await tsc.catch((error) => ({ stdout: error.stdout || String(error) }))).stdout, "");
  });
}
