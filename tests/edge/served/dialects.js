// Every dialect and job, translated and relayed.

import assert from "node:assert/strict";
import { test } from "node:test";

import { CLIENT_KEY, post } from "./stage.js";

const model = "echo";
const SAID = "Hello there";
const messages = [{ role: "user", content: SAID }];
const contents = [{ role: "user", parts: [{ text: SAID }] }];

/** A path, its request, what to read from its answer, and what that must be. */
const CASES = [
  ["/v1/chat/completions", { model, messages }, (it) => it.choices[0].message.content, SAID],
  ["/v1/responses", { model, input: SAID }, (it) => it.output[0].content[0].text, SAID],
  ["/v1/completions", { model, prompt: SAID }, (it) => it.choices[0].text, SAID],
  ["/v1/messages", { model, messages, max_tokens: 9 }, (it) => it.content[0].text, SAID],
  ["/v1/messages/count_tokens", { model, messages }, (it) => it.input_tokens, 2],
  ["/v1beta/models/echo:generateContent", { contents }, (it) => it.candidates[0].content.parts[0].text, SAID],
  ["/v1beta/models/echo:embedContent", { content: contents[0] }, (it) => it.embedding.values.length, 16],
  ["/v1/embeddings", { model, input: ["a", "b"], dimensions: 4 }, (it) => it.data.map((row) => row.embedding.length), [4, 4]],
  ["/v1/rerank", { model, query: "cat", documents: ["dog", "cat"] }, (it) => it.results.map((row) => row.index), [1, 0]],
  ["/v1/images/generations", { model, prompt: SAID }, (it) => atob(it.data[0].b64_json).slice(1, 4), "PNG"],
];

export function dialectTests(served) {
  const { script } = served.vendors;

  for (const [path, request, read, expected] of CASES) {
    test(path, async () => {
      const response = await post(served, path, request);
      assert.equal(response.status, 200, await response.clone().text());
      assert.deepEqual(read(await response.json()), expected);
    });
  }

  test("speech is transcribed back", async () => {
    const speech = await post(served, "/v1/audio/speech", { model, input: SAID, voice: "any", response_format: "wav" });
    const form = new FormData();
    form.set("model", model);
    form.set("file", await speech.blob(), "speech.wav");
    assert.equal((await (await post(served, "/v1/audio/transcriptions", form)).json()).text, SAID);
  });

  test("routes and models are listed", async () => {
    const response = await served.send("/v1/models", { headers: { authorization: `Bearer ${CLIENT_KEY}` } });
    const ids = (await response.json()).data.map(({ id }) => id);
    assert.deepEqual(["chat", "gpt/m", "echo/echo"].filter((id) => !ids.includes(id)), []);
  });

  test("a request on the vendor's own wire is relayed, with the words that tolmach doesn't know", async () => {
    for (const [path, provider, own] of [["/v1/chat/completions", "gpt", /"prompt_tokens":7/], ["/v1/messages", "claude", /"id":"msg_1"/]]) {
      const call = script("say");
      const request = { ...call.request, model: provider, max_tokens: 9, stream: true, stream_options: { include_usage: true }, novelty: [1] };
      const answer = await (await post(served, path, request)).text();
      assert.match(answer, new RegExp(call.id));
      assert.match(answer, own);
      const { body } = await call.arrived();
      assert.deepEqual([body.model, body.novelty], ["m", [1]]);
    }
  });

  test("a relayed refusal keeps its wait", async () => {
    const response = await post(served, "/v1/chat/completions", { ...script("busy").request, model: "gpt/busy", stream: true });
    assert.deepEqual([response.status, response.headers.get("retry-after")], [429, "7"]);
    assert.match((await response.json()).error.message, /Slow down/);
  });

  test("a large body arrives whole", async () => {
    const call = script("say");
    const padding = "é".repeat(300_000);
    await (await post(served, "/v1/chat/completions", { ...call.request, model: "gpt", stream: true, padding })).text();
    assert.equal((await call.arrived()).body.padding, padding);
  });

  if (served.kind === "chromium") return;

  test("each word is passed on as it comes", async () => {
    const call = script("steps");
    const response = await post(served, "/v1/messages", { ...call.request, model: "gpt", max_tokens: 9, stream: true });
    const words = ["one ", "två ", "三"];
    let heard = "";
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      heard += text;
      if (words.length > 0 && heard.includes(`"${words[0]}"`)) await call.release(words.shift());
    }
    assert.match(heard, /"三".*message_stop/s);
  });

  test("a client that leaves closes the vendor's connection", async () => {
    const call = script("endless");
    await (await post(served, "/v1/chat/completions", { ...call.request, model: "gpt", stream: true })).body.cancel();
    assert.deepEqual(await call.closed(), { whole: false });
  });
}
