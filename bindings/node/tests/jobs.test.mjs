// Configurations, jobs, errors and histories.

import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

import { dumpHistory, Host, loadHistory, TolmachError } from "tolmach";

import { ask, collect, ECHO, KEY, startVendor } from "./support.mjs";

const host = await Host.load(ECHO);
const picture = { media_type: "image/png", source: { bytes: Buffer.from([0, 1, 254, 255]) } };

test("`import` and `require` give the same package", () => {
  assert.equal(createRequire(import.meta.url)("tolmach").Host, Host);
});

test("a configuration is a path, a URL, or the keys in the environment", async (t) => {
  const path = `${mkdtempSync("config-")}/tolmach.yaml`;
  writeFileSync(path, "providers: { b: { type: echo }, a: { type: echo } }");
  assert.deepEqual((await Host.load(path)).providers, ["b", "a"]);
  assert.deepEqual((await Host.load(pathToFileURL(path))).providers, ["b", "a"]);
  process.env.ANTHROPIC_API_KEY = KEY;
  t.after(() => delete process.env.ANTHROPIC_API_KEY);
  assert.deepEqual((await Host.load()).providers, ["anthropic"]);
});

test("a wrong configuration lists every problem", async () => {
  const error = await Host.load({ providers: { a: { type: "ehco" }, b: { type: "echo", wieght: 1 } } }).catch((it) => it);
  assert.ok(error instanceof TolmachError);
  assert.equal(error.code, "invalid-config");
  assert.match(JSON.stringify(error.problems), /providers\.b.*weight/);
  await assert.rejects(Host.load("missing.yaml"), { code: "invalid-config", message: /missing\.yaml/ });
  const wrongOption = { providers: { echo: { options: { nonsense: 1 } } } };
  await assert.rejects(Host.load(wrongOption, { lazy: false }), { code: "invalid-config", message: /nonsense/ });
});

test("a call gives its events, and then its whole answer", async () => {
  const call = host.generate(ask("Héllo 跳过 🦊"));
  const events = await collect(call);
  assert.deepEqual([events[0].type, events.at(-1).type], ["started", "done"]);
  assert.equal(events.map((event) => event.text ?? "").join(""), "Héllo 跳过 🦊");
  const { text, provider, finish, attempts } = await call.answer();
  assert.deepEqual([text, provider, finish.reason, attempts.length], ["Héllo 跳过 🦊", "echo", "stop", 1]);
});

test("a loop beside `answer()` fails, and does not lose events in silence", async () => {
  const call = host.generate(ask("Hi there"));
  const answer = call.answer();
  await assert.rejects(collect(call), { name: "TypeError", message: /loop over them first/ });
  assert.equal((await answer).text, "Hi there");
});

test("half of a surrogate pair is no error", async () => {
  assert.equal((await host.generate(ask("a\ud83e")).answer()).text, "a\ufffd");
});

test("an answer's message goes into the next request, with a tool's result", async () => {
  const replies = [{ reasoning: "Look.", tool_calls: [{ name: "weather", arguments: { city: "Oslo" } }] }];
  const caller = await Host.load({ providers: { echo: { options: { replies } } } });
  const request = ask("Weather?", { tools: [{ name: "weather" }] });
  const { message, reasoning, tool_calls } = await caller.generate(request).answer();
  assert.deepEqual([reasoning, JSON.parse(tool_calls[0].arguments)], ["Look.", { city: "Oslo" }]);
  const tool_result = { call_id: tool_calls[0].id, name: "weather", output: [{ text: "12°" }], is_error: false };
  request.messages.push(message, { role: "user", parts: [{ body: { tool_result } }] });
  assert.equal((await caller.generate(request).answer()).text, "12°");
});

test("speech comes as bytes, which can be transcribed", async () => {
  const call = host.speak({ text: "Hello there" });
  const chunks = (await collect(call)).filter((event) => event.type === "bytes").map((event) => event.bytes);
  const [audio] = (await call.answer()).media;
  assert.deepEqual(Buffer.concat(chunks), audio.source.bytes);
  assert.equal((await host.transcribe({ audio }).answer()).text, "Hello there");
});

test("a picture crosses both ways, also as a view of a larger array that then changes", async () => {
  const whole = new Uint8Array([9, 0, 1, 254, 255, 9]);
  const call = host.image({ prompt: "The same", inputs: [{ ...picture, source: { bytes: whole.subarray(1, 5) } }] });
  whole.fill(7);
  assert.deepEqual((await call.answer()).media[0].source, picture.source);
});

test("embeddings, a ranking, models and a count", async () => {
  const { embeddings } = await host.embed({ inputs: ["a", "b"], dimensions: 3 }).answer();
  assert.deepEqual([embeddings.length, embeddings[1].length], [2, 3]);
  const { ranking } = await host.rerank({ query: "fox", documents: ["a dog", "a fox"] }).answer();
  assert.equal(ranking[0].index, 1);
  assert.ok((await host.models()).some((model) => model.id === "echo/echo"));
  assert.equal((await host.countTokens(ask("one two three"))).tokens, 3);
});

test("a wrong request is an error that names the cause, when the call is read", async () => {
  for (const [request, message, options] of [
    [ask("Hi", { max_tokens: 1 }), /unknown field `max_tokens`/],
    [ask("Hi", { temperature: "hot" }), /^temperature: /],
    [ask("Hi", { temperature: NaN }), /`temperature` is NaN/],
    [ask(Buffer.from("Hi")), /bytes can only be/],
    [{ messages: [] }, /no messages/],
    ["Hi", /invalid type: string/],
    [undefined, /invalid type: null/],
    [ask("Hi"), /must be 0 or more/, { timeoutSeconds: -1 }],
  ]) {
    const call = host.generate(request, options);
    await assert.rejects(collect(call), { name: "TolmachError", code: "invalid-request", message });
    await assert.rejects(call.answer(), { code: "invalid-request", message });
  }
  await assert.rejects(host.generate(ask("Hi", { model: "nobody" })).answer(), { code: "provider-not-found" });
});

test("a route falls back, and an error has the attempts and no key", async (t) => {
  const vendor = await startVendor(t);
  const refuse = async () => {
    const { response } = await vendor.next();
    response.writeHead(429, { "content-type": "application/json", "retry-after": "90" });
    response.end(JSON.stringify({ error: { message: `slow down, ${KEY}` } }));
  };
  const providers = { a: { ...vendor.provider, account: "a" }, b: { ...vendor.provider, account: "b" }, echo: {} };
  const routed = await Host.load({ providers, routes: { chat: { providers: ["a", "echo"] } } });

  const [answer] = await Promise.all([routed.generate(ask("Hi", { model: "chat" })).answer(), refuse()]);
  const codes = answer.attempts.map(({ code }) => code);
  assert.deepEqual(codes, ["rate-limit", null]);

  const [error] = await Promise.all([collect(routed.generate(ask("Hi", { model: "b" }))).catch((it) => it), refuse()]);
  assert.deepEqual([error.code, error.http_status, error.attempts[0].provider], ["rate-limit", 429, "b"]);
  assert.ok(error.retry_after_ms > 60_000);
  assert.match(error.stack, /^TolmachError: .*slow down/);
  assert.ok(!inspect(error, { depth: null }).includes(KEY));
});

test("a history is stored with its media and its signatures", () => {
  const signed = { role: "assistant", parts: [{ body: { reasoning: "Hm." }, replay: { issuer: "ab", data: "sig" } }] };
  const messages = [{ role: "user", parts: [{ body: { media: picture } }] }, signed];
  const stored = dumpHistory([...messages, { role: "user", content: "Hi" }]);
  assert.match(stored, /^{"version":1,.*"AAH\+\/w=="/);
  assert.deepEqual(loadHistory(stored), [...messages, { role: "user", parts: [{ body: { text: "Hi" } }] }]);
  assert.throws(() => loadHistory('{"version":2,"messages":[]}'), { code: "invalid-request", message: /version 2/ });
});
