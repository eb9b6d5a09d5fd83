// Streaming, backpressure and cancellation, through a call and through `fetch`.

import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";

import { Host } from "tolmach";

import { ask, collect, collectingUntil, ECHO, nextText, startVendor } from "./support.mjs";

const URL = "http://tolmach.invalid/v1/chat/completions";
const MIB = 1 << 20;
const post = (more) => ({ method: "POST", body: JSON.stringify(ask("Hi", { model: "vendor", stream: true })), ...more });

/** Each way gives the pieces of the answer's text. */
const WAYS = {
  async *"a call"(host, signal) {
    for await (const event of host.generate(ask("Hi"), { signal })) {
      if (event.type === "text") yield event.text;
    }
  },
  async *fetch(host, signal) {
    yield* contents(await host.fetch(URL, post({ signal })));
  },
  async *"fetch of a Request"(host, signal) {
    yield* contents(await host.fetch(new Request(URL, post({ signal }))));
  },
};

async function* contents(response) {
  let rest = "";
  for await (const chunk of response.body) {
    const lines = (rest + Buffer.from(chunk)).split("\n");
    rest = lines.pop();
    const events = lines.filter((line) => line.startsWith("data: {")).map((line) => JSON.parse(line.slice(6)));
    yield* events.map((event) => event.choices[0]?.delta.content).filter(Boolean);
  }
}

for (const [way, read] of Object.entries(WAYS)) {
  /** Gives a stream whose first word has been read. */
  async function begin(t, signal, settings) {
    const vendor = await startVendor(t);
    const pieces = read(await Host.load({ providers: { vendor: { ...vendor.provider, ...settings } } }), signal);
    const first = pieces.next();
    const exchange = await vendor.next();
    exchange.say("one");
    assert.equal((await first).value, "one");
    return { exchange, pieces };
  }

  test(`tokens come as they are said (${way})`, async (t) => {
    const { exchange, pieces } = await begin(t);
    exchange.say("two");
    assert.equal((await pieces.next()).value, "two");
    exchange.end();
    assert.deepEqual(await collect(pieces), []);
  });

  test(`a slow reader slows the vendor, and loses nothing (${way})`, async (t) => {
    const { exchange, pieces } = await begin(t, undefined, { limits: { response_mib: 256, output_mib: 256 } });
    const said = await exchange.sayUntilBlocked(64 * MIB);
    exchange.end();
    assert.equal((await collect(pieces)).join("").length, said);
  });

  test(`leaving the loop closes the vendor's connection (${way})`, async (t) => {
    const { exchange, pieces } = await begin(t);
    await pieces.return();
    await exchange.closed;
  });

  test(`an abort closes it while nobody reads (${way})`, async (t) => {
    const controller = new AbortController();
    const { exchange, pieces } = await begin(t, controller.signal);
    gc();
    controller.abort();
    await exchange.closed;
    await assert.rejects(collect(pieces), { name: "AbortError" });
  });

  test(`an abort before the first byte throws its reason (${way})`, async (t) => {
    const vendor = await startVendor(t);
    const host = await Host.load(vendor.config);
    const controller = new AbortController();
    const reading = assert.rejects(collect(read(host, controller.signal)), /my reason/);
    const exchange = await vendor.next();
    controller.abort(new Error("my reason"));
    await Promise.all([reading, exchange.closed]);
    await assert.rejects(collect(read(host, controller.signal)), /my reason/);
  });

  test(`a stream that is forgotten is closed when it is collected (${way})`, async (t) => {
    await collectingUntil(begin(t).then(({ exchange }) => exchange.closed));
  });
}

test("a cancelled call fails with its attempt, and a late one as `timeout`", async (t) => {
  const vendor = await startVendor(t);
  const host = await Host.load(vendor.config);
  const call = host.generate(ask("Hi"));
  const exchange = await vendor.next();
  exchange.say("one");
  await nextText(call);
  call.cancel();
  await exchange.closed;
  await assert.rejects(call.answer(), (error) => error.code === "cancelled" && error.attempts.length === 1);
  await assert.rejects(host.generate(ask("Hi"), { timeoutSeconds: 0.05 }).answer(), { code: "timeout" });
});

test("a stream that is cut throws after its text", async (t) => {
  const vendor = await startVendor(t);
  const call = (await Host.load(vendor.config)).generate(ask("Hi"));
  const exchange = await vendor.next();
  exchange.say("one");
  assert.equal(await nextText(call), "one");
  exchange.response.destroy();
  await assert.rejects(collect(call), { code: "unavailable" });
});

test("many calls share a signal with one listener, and leave none", async () => {
  const host = await Host.load(ECHO);
  const { signal } = new AbortController();
  const answers = Array.from({ length: 50 }, (_, n) => host.generate(ask(`${n}`), { signal }).answer());
  assert.equal(getEventListeners(signal, "abort").length, 1);
  assert.ok((await Promise.all(answers)).every(({ text }, n) => text === `${n}`));
  await collect(host.generate(ask("Hi"), { signal }));
  const body = JSON.stringify(ask("Hi there", { model: "echo", stream: true }));
  await (await host.fetch(URL, { method: "POST", body, signal })).text();
  assert.equal(getEventListeners(signal, "abort").length, 0);
});

test("`fetch` answers as the server does", async () => {
  const host = await Host.load({ ...ECHO, server: { keys: [{ name: "app", key: "client-key" }] } });
  assert.equal((await host.fetch(URL, post())).status, 401);
  const headers = { authorization: "Bearer client-key" };
  const body = new TextEncoder().encode(JSON.stringify(ask("Héllo", { model: "echo" })));
  const response = await host.fetch("https://any.example/v1/chat/completions", { method: "post", headers, body });
  assert.ok(response instanceof Response);
  assert.equal(response.headers.get("x-tolmach-provider"), "echo");
  assert.equal((await response.json()).choices[0].message.content, "Héllo");
  assert.equal((await host.fetch("http://tolmach.invalid/nowhere", { headers })).status, 404);
  assert.equal((await host.fetch("http://tolmach.invalid/healthz", { method: "HEAD" })).body, null);
  await assert.rejects(host.fetch("/v1/models"), TypeError);
});
