// The example Worker and page, and the types of the module that they use.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";

import { exec, HERE, STAGE } from "./build.js";
import { serveStage, workerd } from "./runtimes/javascript.js";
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

export function pageTests(vendor, runtime) {
  const shows = (selector, hasText) => runtime().page.locator(selector, { hasText }).waitFor();

  test("the example page answers in a worker, even once its server has gone", async (context) => {
    const [{ page }, asked] = [runtime(), []];
    const server = await serveStage(asked);
    context.after(server.stop);
    const answers = async () => {
      await shows("#status", "The model is ready");
      await page.getByRole("button", { name: "Ask" }).click();
      await shows("#status", "Answered in this tab");
      assert.equal(await page.locator("#answer").textContent(), "It is <b>Paris</b>.");
      assert.deepEqual(page.workers().map((worker) => basename(worker.url())), ["background-worker.js"]);
    };
    await page.goto(`${server.url}/page/index.html`);
    await answers();
    assert.deepEqual(asked.filter((path) => path.includes("remote")), []);
    await server.stop();
    await page.reload();
    await answers();
    await page.screenshot({ path: join(STAGE, "page-offline.png") });
  });

  test("once told to go to a vendor, it streams, stops and shows errors", async () => {
    const { script } = rig(undefined, vendor);
    const { page, url } = runtime();
    await page.goto(`${url}/page/index.html`);
    await page.getByLabel("Send it to a remote provider").check();
    await page.getByLabel("Base URL").fill(`${vendor}/v1`);
    await page.getByLabel("Key").fill(KEY);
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

    await page.getByLabel("Send it to a remote provider").uncheck();
    await ask(script("say"));
    await shows("#answer", "Paris");
  });
}

export function typesTest() {
  test("the module and the examples pass tsc", async () => {
    // What the build writes has no types of its own.
    const declarations = {
      "modules.d.ts": "declare const modules: WebAssembly.Module[]; export default modules;",
    };
    for (const [name, text] of Object.entries(declarations)) writeFileSync(join(STAGE, "worker/tolmach/generated", name), text);
    const entries = ["index.js", "workerd.js", "background.js", "background-worker.js"].map((name) => `worker/tolmach/${name}`);
    const files = ["page/page.js", "page/offline.js", "worker/worker.js", "worker/configure.mjs", ...entries];
    const flags = "--noEmit --strict --allowJs --checkJs --target esnext --module nodenext --types node".split(" ");
    const tsc = exec(join(HERE, "node_modules/.bin/tsc"), [...flags, ...files.map((file) => join(STAGE, file))], { cwd: HERE });
    assert.equal((await tsc.catch((error) => ({ stdout: error.stdout || String(error) }))).stdout, "");
  });
}
