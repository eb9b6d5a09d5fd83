// `createProvider` over routes and every job. It is the same code on each JavaScript runtime.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { exec } from "../build.js";
import { all, failure, KEY, textOf } from "../scenarios/kit.js";
import { load } from "./runtimes.js";
import { DOWN_KEY, pack, STAGE } from "./stage.js";

export function libraryTests({ env, script }) {
  const open = async (settings) => (await load()).createProvider({ env, ...settings });
  const only = async (type, events) => (await all(events)).filter((event) => event.type === type);
  const model = "echo";

  test("a route's build answers for it, with the keys that it is given, and has only its providers", async () => {
    await pack("chat", "--js", "-o", "chat");
    const { createProvider } = await load("chat");
    const providers = {
      down: { api_key: DOWN_KEY, base_url: env.TOLMACH_DOWN_BASE_URL },
      claude: { api_key: KEY, base_url: env.TOLMACH_CLAUDE_BASE_URL },
    };
    const call = script("say");
    const events = await all(createProvider({ providers }).generate({ messages: call.request.messages }));
    assert.equal(textOf(events), call.id);
    assert.deepEqual(events.at(-1).attempts.map(({ provider, code }) => [provider, code]), [["down", "unavailable"], ["claude", null]]);
    assert.match((await failure(createProvider({ providers: { gpt: {} } }).models())).message, /no provider `gpt`, only `down`, `claude`/);
  });

  test("one key is not given to several vendors", async () => {
    assert.match((await failure((await open({ api_key: KEY })).models())).message, /under `providers`/);
  });

  test("every job", async () => {
    const provider = await open();
    const [{ message }] = await only("done", provider.speak({ model, text: "Hello" }));
    const audio = message.parts[0].body.media;
    assert.equal(textOf(await all(provider.transcribe({ model, audio }))), "Hello");
    assert.match((await only("block_start", provider.image({ model, prompt: "A cat" })))[0].kind.media.media_type, /png/);
    assert.equal((await only("embedding", provider.embed({ model, inputs: ["a", "b"] }))).length, 2);
    assert.match(JSON.stringify(await only("ranking", provider.rerank({ model, query: "b", documents: ["a", "b"] }))), /"index":1.*"index":0/);
    assert.equal((await provider.countTokens({ model, messages: [{ role: "user", content: "a b c" }] })).tokens, 3);
  });

  test("no module is there twice", () => {
    const folder = join(STAGE, "worker/tolmach/generated");
    const modules = readdirSync(folder).filter((name) => name.endsWith(".wasm"));
    const large = modules.map((name) => readFileSync(join(folder, name))).filter((bytes) => bytes.includes("describe"));
    const adapters = large.filter((bytes) => WebAssembly.Module.exports(new WebAssembly.Module(bytes)).some(({ name }) => name.endsWith("#describe")));
    // The three adapters of seven providers, and the one through which `openai` speaks Responses.
    assert.equal(adapters.length, 4);
  });

  test("a runtime with no JSPI is told so in one line", async () => {
    const ask = `delete WebAssembly.Suspending;
      const { createProvider } = await import("./worker/tolmach/index.js");
      await createProvider().models().catch(({ code, message }) => console.log(code, message));`;
    const { stdout } = await exec(process.execPath, ["--input-type=module", "--eval", ask], { cwd: STAGE });
    assert.match(stdout, /^unsupported tolmach needs .*Promise Integration.*\n$/);
  });
}
