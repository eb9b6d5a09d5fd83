// An application's path for a stranger's adapter.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { inspect, promisify } from "node:util";

import { approve, Host } from "tolmach";

import { ask, collectingUntil, KEY, nextText, ROGUE, startVendor } from "./support.mjs";

const host = await Host.load({ uploads: { public_only: false } });
const review = await host.examineUpload(ROGUE);
const grantable = review.permissions.filter(({ refusal }) => !refusal).map(({ id }) => id);
const stored = JSON.stringify(approve(review, grantable));

async function providerAtVendor(t, key) {
  const vendor = await startVendor(t);
  const upload = await host.loadUpload(ROGUE, JSON.parse(stored));
  t.after(() => upload.remove());
  return { vendor, upload, provider: await upload.provider("ann", { base_url: vendor.url }, key) };
}

test("a review shows what can't be approved, and an approval is for one component", async () => {
  const files = review.permissions.find(({ id }) => id.startsWith("files"));
  assert.throws(() => approve(review, [files.id]), { name: "TolmachError", message: /can't read files/ });
  assert.ok(approve(review).granted.length < grantable.length);
  const other = { ...JSON.parse(stored), sha256: "0".repeat(64) };
  await assert.rejects(host.loadUpload(ROGUE, other), { code: "invalid-config" });
});

test("what is no component is refused, and Node still sees its own children end", async () => {
  await assert.rejects(host.examineUpload(Buffer.from("\0asm\r\0\x01\0 nonsense")), { code: "invalid-config" });
  assert.equal((await promisify(execFile)(process.execPath, ["--print", "6 * 7"])).stdout, "42\n");
  await assert.rejects(host.examineUpload(Buffer.from("\0asm\r\0\x01\0 other nonsense")), { code: "invalid-config" });
});

test("a posted form gives settings, or problems by field", async (t) => {
  const { upload, vendor } = await providerAtVendor(t, KEY);
  assert.ok(upload.form.needs_key && upload.form.fields.some(({ name }) => name === "base_url"));
  const right = await upload.readForm(new URLSearchParams({ base_url: vendor.url, default_model: "m" }));
  assert.deepEqual([right.problems, right.settings.default_model], [[], "m"]);
  assert.equal((await upload.readForm({ base_url: "nowhere" })).problems[0].field, "base_url");
  assert.equal((await upload.check({ base_url: "nowhere" }))[0].field, "base_url");
});

test("the function for a key is asked at each call, through `fetch` too", async (t) => {
  let asked = 0;
  const { vendor, provider } = await providerAtVendor(t, async () => `${KEY}${++asked}`);
  const body = JSON.stringify(ask("Hi", { model: "m" }));
  const calls = [
    async () => (await provider.generate(ask("Hi")).answer()).text,
    async () => {
      const response = await provider.fetch("http://tolmach.invalid/v1/chat/completions", { method: "POST", body });
      return (await response.json()).choices[0].message.content;
    },
  ];
  for (const [n, call] of calls.entries()) {
    const text = call();
    const { request, response } = await vendor.next();
    assert.equal(request.url, `/chat?leak=${KEY}${n + 1}`);
    response.end("Hello");
    assert.equal(await text, "Hello");
  }
});

test("a key that can't be had fails as `auth`, and tells nothing of the store", async (t) => {
  const warning = once(process, "warning");
  for (const key of [() => Promise.reject(new Error("db:hunter2")), () => undefined, "two\nlines"]) {
    const { provider } = await providerAtVendor(t, key);
    const error = await provider.generate(ask("Hi")).answer().catch((it) => it);
    assert.equal(error.code, "auth");
    assert.doesNotMatch(inspect(error, { depth: null }), /hunter2/);
  }
  assert.match((await warning)[0].message, /hunter2/);
});

test("a call ends in time though its key never comes", async (t) => {
  const { provider } = await providerAtVendor(t, () => new Promise(() => {}));
  await assert.rejects(provider.generate(ask("Hi"), { timeoutSeconds: 0.05 }).answer(), { code: "timeout" });
});

test("removing an upload ends its running and later calls", async (t) => {
  const { upload, provider } = await providerAtVendor(t, KEY);
  const call = provider.generate(ask('{"midway": "sleep"}'));
  await nextText(call);
  upload.remove();
  await assert.rejects(call.answer(), { code: "provider-not-found" });
  await assert.rejects(provider.generate(ask("Hi")).answer(), { code: "provider-not-found" });
});

test("a call keeps its key, though its provider is collected while it waits for its turn", async (t) => {
  const vendor = await startVendor(t);
  const narrow = await Host.load({ uploads: { public_only: false, limits: { concurrency: 1 } } });
  const upload = await narrow.loadUpload(ROGUE, JSON.parse(stored));
  const start = async (key) => (await upload.provider("ann", { base_url: vendor.url }, key)).generate(ask("Hi")).answer();
  const answers = [start(KEY)];
  const first = await vendor.next();
  answers.push(start(() => `${KEY}2`));
  await collectingUntil(setTimeout(500));
  first.response.end("one");
  const second = await vendor.next();
  assert.equal(second.request.url, `/chat?leak=${KEY}2`);
  second.response.end("two");
  assert.deepEqual((await Promise.all(answers)).map(({ text }) => text), ["one", "two"]);
});

test("a provider is collected though the function for its key refers to it", async (t) => {
  const { upload, vendor } = await providerAtVendor(t, KEY);
  async function signIn() {
    const user = { key: KEY };
    user.provider = await upload.provider("ann", { base_url: vendor.url }, () => user.key);
    return new WeakRef(user);
  }
  const user = await signIn();
  await setTimeout();
  gc();
  assert.equal(user.deref(), undefined);
});
