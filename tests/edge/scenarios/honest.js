// What the `openai` and `anthropic` adapters do on every runtime.

import { all, asking, equal, failure, lacksKey, matches, nextText, textOf } from "./kit.js";

export const WEATHER = { name: "weather", parameters: { type: "object", properties: { city: { type: "string" } } } };

export default {
  async "tokens arrive one by one"({ open, script }) {
    const call = script("steps");
    const events = open().generate(call.request);
    // The vendor sends no word before the last one has come out here.
    for (const word of ["one ", "två ", "三"]) {
      equal(await nextText(events), word);
      await call.release();
    }
    const { finish, usage } = (await all(events)).at(-1);
    equal([finish.reason, usage.input_tokens, usage.output_tokens], ["stop", 7, 3]);
  },

  async "a tool call arrives whole"({ open, script }) {
    const call = script("tool");
    const { finish, message } = (await all(open().generate({ ...call.request, tools: [WEATHER] }))).at(-1);
    equal(finish.reason, "tool-calls");
    equal(message.parts[0].body, { tool_call: { id: "call_1", name: "weather", arguments: '{"city":"Tromsø"}' } });
    matches(JSON.stringify((await call.arrived()).body.tools), /"weather".*"city"/);
  },

  async "two calls run at once"({ open, script }) {
    const provider = open();
    const calls = [script("steps"), script("steps")];
    const streams = calls.map((call) => provider.generate(call.request));
    equal(await Promise.all(streams.map(nextText)), ["one ", "one "]);
    // The first is waiting inside the adapter while the second runs to its end.
    const waiting = all(streams[0]);
    for (const [call, rest] of [[calls[1], all(streams[1])], [calls[0], waiting]]) {
      for (let step = 0; step < 3; step++) await call.release();
      equal(textOf(await rest), "två 三");
    }
  },

  async "a cut stream is an error"({ open, script }) {
    const call = script("cut");
    const events = open().generate(call.request);
    equal(await nextText(events), "one ");
    await call.release();
    equal((await failure(all(events))).code, "unavailable");
  },

  async "a stream that ends cleanly but too soon is an error"({ open, script }) {
    matches((await failure(all(open().generate(script("short").request)))).code, /^(bad-response|unavailable)$/);
  },

  async "an abort closes the vendor's connection"({ open, script }) {
    const [call, stopper] = [script("stall"), new AbortController()];
    const events = open().generate(call.request, { signal: stopper.signal });
    equal(await nextText(events), "one ");
    const rest = failure(all(events));
    await call.arrived();
    stopper.abort();
    equal((await rest).name, "AbortError");
    equal(await call.closed(), { whole: false });
  },

  async "an abort before the vendor has answered closes it too"({ open, script }) {
    const [call, stopper] = [script("silent"), new AbortController()];
    const outcome = failure(all(open().generate(call.request, { signal: stopper.signal })));
    await call.arrived();
    stopper.abort();
    equal((await outcome).name, "AbortError");
    equal(await call.closed(), { whole: false });
  },

  async "leaving the loop closes it"({ open, script }) {
    const call = script("stall");
    for await (const event of open().generate(call.request)) if (event.type === "text") break;
    equal(await call.closed(), { whole: false });
  },

  async "a large prompt and a long answer pass whole"({ open, script }) {
    const call = script("long");
    const padding = "é".repeat(1 << 20);
    call.request.messages[0].content += ` ${padding}`;
    equal(textOf(await all(open().generate(call.request))) === "word ".repeat(5000), true);
    equal(JSON.stringify((await call.arrived()).body).includes(padding), true);
  },

  async "a vendor's error keeps its kind and its wait"({ open, script }) {
    const error = await failure(all(open().generate(script("busy").request)));
    equal([error.code, error.retry_after_ms], ["rate-limit", 7000]);
  },

  async "a masked key does not reach the caller"({ open, script }) {
    const error = await failure(all(open().generate(script("refuse").request)));
    equal(error.code, "auth");
    matches(error.message, /Wrong key/);
    lacksKey(error.message);
  },

  async "a compressed answer is decoded and scrubbed, or else refused"({ open }) {
    for (const encoding of ["gzip", "br", "deflate", "zstd"]) {
      const events = all(open().generate(asking(`compressed ${encoding}-${crypto.randomUUID()}`)));
      matches(await events.then(textOf, (error) => error.message), /^\*+$|compressed its answer/);
    }
  },

  async "models are listed"({ open }) {
    equal((await open().models()).map((model) => model.id), ["m"]);
  },
};
