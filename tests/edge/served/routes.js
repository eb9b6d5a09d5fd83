// Routes, and who is served.

import assert from "node:assert/strict";
import { test } from "node:test";

import { DOWN_KEY, post } from "./stage.js";

const CHAT = "/v1/chat/completions";
const asking = (model, content) => ({ model, messages: [{ role: "user", content }] });

export function routeTests(served) {
  const { vendors, kind } = served;
  const isComponent = kind === "wasmtime";
  const chat = (model, call) => post(served, CHAT, { ...call.request, model, stream: true });

  async function own(context, env) {
    const server = await served.start(env);
    context.after(server.stop);
    return server;
  }

  test("a route whose first vendor is down answers from the next, and each gets only its own key", async () => {
    vendors.refused.length = 0;
    const call = vendors.script("say");
    const response = await chat("chat", call);
    assert.match(await response.text(), new RegExp(`"content":"${call.id}".*\\[DONE]`, "s"));
    assert.equal(response.headers.get("x-tolmach-provider"), "claude");
    assert.deepEqual(vendors.refused, [`Bearer ${DOWN_KEY}`]);
  });

  test("with no other to try, it waits and retries", async () => {
    vendors.refused.length = 0;
    const response = await chat("retried", vendors.script("say"));
    assert.match((await response.json()).error.message, /Down for the day/);
    assert.deepEqual([response.status, vendors.refused.length], [503, 2]);
  });

  test(`an open breaker is ${isComponent ? "forgotten" : "remembered"} by the next request`, async () => {
    vendors.refused.length = 0;
    for (const call of [vendors.script("say"), vendors.script("say")]) {
      assert.match(await (await chat("broken", call)).text(), new RegExp(call.id));
    }
    assert.equal(vendors.refused.length, isComponent ? 2 : 1);
  });

  test("requests that queue for one slot are all answered", async () => {
    const prompts = ["one a b", "two c d", "three e f", "four g h"];
    const answer = async (prompt) => (await (await post(served, CHAT, asking("narrow", prompt))).json()).choices[0].message.content;
    assert.deepEqual(await Promise.all(prompts.map(answer)), prompts);
  });

  test(isComponent ? "a race is a fallback" : "a late provider loses its race", async () => {
    const response = await post(served, CHAT, asking("raced", "go"));
    assert.equal((await response.json()).choices[0].message.content, "go");
    assert.equal(response.headers.get("x-tolmach-provider"), isComponent ? "late" : "echo");
  });

  test("a stranger is refused", async () => {
    for (const headers of [{}, { authorization: `Bearer ${DOWN_KEY}` }]) {
      assert.equal((await post(served, CHAT, asking("echo", "hi"), headers)).status, 401);
    }
  });

  test("with no client key nobody is served", async (context) => {
    const response = await post(await own(context, { ...vendors.env, TOLMACH_CLIENT_KEY: "" }), CHAT, asking("echo", "hi"), {});
    assert.equal(response.status, 500);
    assert.match((await response.json()).error.message, /TOLMACH_CLIENT_KEY/);
  });

  test("a key that is missing is named, but not to a stranger", async (context) => {
    const server = await own(context, { ...vendors.env, TOLMACH_GPT_API_KEY: "" });
    assert.match(await (await post(server, CHAT, asking("echo", "hi"))).text(), /TOLMACH_GPT_API_KEY/);
    assert.equal((await post(server, CHAT, asking("echo", "hi"), {})).status, 401);
  });
}
