// The package as a guest: exits, signals, threads, child processes and the event loop.

import assert from "node:assert/strict";
import { on, once } from "node:events";
import { mkdtempSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Worker } from "node:worker_threads";

import { Host } from "tolmach";

import { ask, ECHO, KEY, nextText, programPath, startProgram, startVendor, withRogue } from "./support.mjs";

/** A program that has printed the first word of an answer that goes on. */
async function midCall(t, then) {
  const vendor = await startVendor(t);
  const program = startProgram(t, "chat.mjs", vendor.config, then);
  const exchange = await vendor.next();
  exchange.say("one");
  assert.equal(await program.line(), "one");
  return { exchange, ...program };
}

test("an awaited call holds the process, and an idle host doesn't", async (t) => {
  const { exchange, line, exit } = await midCall(t, "go-on");
  exchange.say("two");
  assert.equal(await line(), "two");
  exchange.end();
  assert.deepEqual(await exit, [0, null]);
});

test("a call that nobody awaits doesn't hold it", async (t) => {
  assert.deepEqual(await (await midCall(t, "stop-reading")).exit, [0, null]);
});

test("`process.exit` works in the middle of a call, and while an adapter spins", async (t) => {
  assert.deepEqual(await (await midCall(t, "exit")).exit, [7, null]);
  assert.deepEqual(await startProgram(t, "chat.mjs", withRogue(), "exit", '{"midway": "spin"}').exit, [7, null]);
});

test("Ctrl-C ends the process, or reaches the program's handler", async (t) => {
  const plain = await midCall(t, "go-on");
  plain.child.kill("SIGINT");
  assert.deepEqual(await plain.exit, [null, "SIGINT"]);
  const handled = await midCall(t, "handle-interrupt");
  handled.child.kill("SIGINT");
  assert.equal(await handled.line(), "AbortError");
  assert.deepEqual(await handled.exit, [0, null]);
});

test("usage reaches the store before an exit", async (t) => {
  const server = { store: resolve(mkdtempSync("store-")), keys: [{ name: "app", key: "client-key" }] };
  await startProgram(t, "spend.mjs", { ...ECHO, server }).exit;
  assert.match(await startProgram(t, "spend.mjs", { ...ECHO, server }).line(), /"requests":1\b/);
});

test("the event loop turns while an adapter spins, and other calls go on", async () => {
  const host = await Host.load(withRogue());
  const spinning = host.generate(ask('{"midway": "spin"}', { model: "rogue" }));
  await nextText(spinning);
  await nextTurn();
  assert.equal((await host.generate(ask("Hi", { model: "echo" })).answer()).text, "Hi");
  spinning.cancel();
  await assert.rejects(spinning.answer(), { code: "cancelled" });
});

test("it turns while events come faster than they are read", async () => {
  const host = await Host.load(withRogue());
  const flood = host.generate(ask('{"repeat": ["delta", 1]}', { model: "rogue" }));
  const pause = new Int32Array(new SharedArrayBuffer(4));
  let turns = 0;
  const counter = setInterval(() => turns++, 1);
  for await (const event of flood) {
    if (event.type !== "text") turns = 0;
    if (turns >= 3) break;
    Atomics.wait(pause, 0, 0, 0.2);
  }
  clearInterval(counter);
});

test("hosts keep their own providers, and one outlives another", async () => {
  const saying = (text) => Host.load({ providers: { echo: { options: { replies: [{ text }] } } } });
  const kept = await saying("kept");
  const call = (await saying("collected")).generate(ask("Hi"));
  gc();
  await nextTurn();
  assert.equal((await call.answer()).text, "collected");
  assert.equal((await kept.generate(ask("Hi")).answer()).text, "kept");
});

test("workers call side by side, each with its own variables, and can be terminated mid-call", async (t) => {
  const vendor = await startVendor(t);
  const CONFIG = JSON.stringify({ providers: { vendor: { ...vendor.provider, api_key: "${WORKERS_KEY}" } } });
  const running = [];
  for (let n = 0; n < 4; n++) {
    const env = { ...process.env, CONFIG, WORKERS_KEY: KEY + n };
    const worker = new Worker(programPath("chat.mjs"), { env, stdout: true });
    const exchange = await vendor.next();
    assert.equal(exchange.request.headers.authorization, `Bearer ${KEY}${n}`);
    running.push({ worker, exchange, printed: on(worker.stdout, "data") });
  }
  const [survivor, ...doomed] = running;
  for (const { worker, exchange, printed } of doomed) {
    const talking = setInterval(() => exchange.say("word"), 1);
    await printed.next();
    await Promise.all([worker.terminate(), exchange.closed]);
    clearInterval(talking);
  }
  survivor.exchange.say("last");
  survivor.exchange.end();
  assert.deepEqual(await once(survivor.worker, "exit"), [0]);
  assert.equal(String((await survivor.printed.next()).value), "last\n");
});

test("workers can be the only ones to load the package", async (t) => {
  const { line, exit } = startProgram(t, "workers.mjs", ECHO);
  assert.deepEqual([await line(), await line(), await line(), await exit], ["Hi", "Hi", "Hi", [0, null]]);
});

test("children of `fork` and `cluster` have hosts of their own", async (t) => {
  const { line, exit } = startProgram(t, "family.cjs", ECHO);
  for (const expected of ["parent", "child 0", "worker 0", "worker 0", "parent"]) assert.equal(await line(), expected);
  assert.deepEqual(await exit, [0, null]);
});
