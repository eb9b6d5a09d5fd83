// What only the HTTP front has.

import assert from "node:assert/strict";
import { test } from "node:test";

import { CLIENT_KEY, front } from "./runtimes/wasmtime.js";
import { KEY, rig } from "./scenarios/kit.js";

export function frontTests(vendor, runtime) {
  const { script } = rig(undefined, vendor);
  const variables = { TOLMACH_BASE_URL: `${vendor}/v1`, TOLMACH_API_KEY: KEY };
  const authorization = `Bearer ${CLIENT_KEY}`;
  const post = (url, request, headers = { authorization }) =>
    fetch(`${url}/v1/chat/completions`, { method: "POST", headers, body: JSON.stringify(request) });
  const verdict = async (response) => [response.status, (await response.json()).error?.code];

  async function own(context, env) {
    const server = await front("openai", env);
    context.after(server.stop);
    return server.url;
  }

  test("a client needs the key", async () => {
    const { url } = await runtime().server("openai");
    for (const headers of [{}, { authorization: "Bearer " }, { authorization: `${authorization}x` }, { authorization: `Bearer ${KEY}` }]) {
      assert.deepEqual(await verdict(await post(url, script("say").request, headers)), [401, "invalid_api_key"]);
      assert.equal((await fetch(`${url}/v1/models`, { headers })).status, 401);
    }
  });

  test("with no client key it serves nobody", async (context) => {
    const url = await own(context, { ...variables, TOLMACH_CLIENT_KEY: " ", TOLMACH_NO_CLIENT_KEY: "false" });
    const response = await post(url, script("say").request, { authorization: "Bearer " });
    assert.equal(response.status, 500);
    assert.match((await response.json()).error.message, /TOLMACH_CLIENT_KEY/);
  });

  test("unless it is told to, and even then no other site's form", async (context) => {
    const url = await own(context, { ...variables, TOLMACH_NO_CLIENT_KEY: "true" });
    assert.deepEqual(await verdict(await post(url, script("stall").request, { origin: "https://site.example" })), [403, "forbidden"]);
    const call = script("say");
    const answer = await (await post(url, call.request, {})).json();
    assert.deepEqual([answer.object, answer.choices[0].message.content], ["chat.completion", call.id]);
  });

  test("bad requests are named", async () => {
    const { url } = await runtime().server("anthropic");
    const send = async (path, init) => verdict(await fetch(url + path, { headers: { authorization }, ...init }));
    assert.deepEqual(await send("/v1/embeddings"), [404, "unknown_path"]);
    assert.deepEqual(await send("/v1/chat/completions"), [405, "method_not_allowed"]);
    assert.deepEqual(await send("/v1/chat/completions", { method: "POST", body: "{" }), [400, "invalid_request"]);
    assert.deepEqual(await send("/v1/models/none"), [404, "model_not_found"]);
    assert.deepEqual(await send("/v1/models/m"), [200, undefined]);
  });

  test("a long silence gets a head and a ping, and an error after that is an event", async () => {
    const call = script("late");
    const response = await post((await runtime().server("openai")).url, { ...call.request, stream: true });
    await call.release();
    assert.deepEqual([response.status, response.headers.get("content-type")], [200, "text/event-stream"]);
    assert.match(await response.text(), /^: ping\n\n.*rate_limit_exceeded/s);
  });

  test("the runtime's log holds no key and no prompt", async () => {
    for (const server of await runtime().servers()) assert.doesNotMatch(server.output(), new RegExp(`${KEY}|the prompt was`));
  });
}
