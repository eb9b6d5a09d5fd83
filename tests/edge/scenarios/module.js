// What only the ES module has.

import { WEATHER } from "./honest.js";
import { all, asking, equal, failure, matches, nextText, textOf } from "./kit.js";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export default {
  async "an answer goes back into the next turn"({ open, script }) {
    const { message } = (await all(open().generate({ ...script("tool").request, tools: [WEATHER] }))).at(-1);
    const result = { call_id: "call_1", name: "weather", output: [{ text: "snow" }], is_error: false };
    const call = script("say");
    const messages = [...call.request.messages, message, { role: "user", parts: [{ body: { tool_result: result } }] }];
    equal(textOf(await all(open().generate({ model: "m", messages, tools: [WEATHER] }))), call.id);
    matches(JSON.stringify((await call.arrived()).body.messages), /call_1.*Tromsø.*call_1.*snow/);
  },

  async "each deadline ends the call and closes its connection"({ open, script }) {
    for (const [name, setting] of [["silent", "first_token"], ["stall", "idle"], ["stall", "total"]]) {
      const call = script(name);
      const error = await failure(all(open({ timeouts: { [setting]: 1 } }).generate(call.request)));
      equal([error.code, error.message.includes(`timeouts.${setting}`)], ["timeout", true]);
      equal(await call.closed(), { whole: false });
    }
  },

  async "the total deadline and an abort hold while nobody reads"({ open, script }) {
    const [late, aborted, stopper] = [script("stall"), script("stall"), new AbortController()];
    const streams = [
      open({ timeouts: { total: 2 } }).generate(late.request),
      open().generate(aborted.request, { signal: stopper.signal }),
    ];
    await Promise.all(streams.map(nextText));
    stopper.abort();
    equal([await late.closed(), await aborted.closed()], [{ whole: false }, { whole: false }]);
    equal([(await failure(all(streams[0]))).code, (await failure(all(streams[1]))).name], ["timeout", "AbortError"]);
  },

  async "a slow reader is not a stalled vendor"({ open, script }) {
    const call = script("steps");
    const events = open({ timeouts: { idle: 1 } }).generate(call.request);
    await nextText(events);
    for (let step = 0; step < 3; step++) await call.release();
    await pause(1200);
    equal(textOf(await all(events)), "två 三");
  },

  async "mistakes are named before anything is sent"({ open }) {
    const cases = [
      [{}, { ...asking("hi"), max_tokens: 5 }, "invalid-request", /unknown field `max_tokens`.*max_output_tokens/],
      [{}, { messages: [] }, "invalid-request", /no messages/],
      [{}, { messages: [{ role: "user" }] }, "invalid-request", /`content` or `parts`/],
      [{}, { ...asking("hi"), temperature: NaN }, "invalid-request", /`temperature` is not a finite/],
      [{ apiKey: "k" }, asking("hi"), "invalid-config", /unknown field `apiKey`.*api_key/],
      [{ base_url: "vendor" }, asking("hi"), "invalid-config", /must start with https/],
      [{ options: { nonsense: 1 } }, asking("hi"), "invalid-config", /nonsense/],
      [{ base_url: "http://vendor.example/v1" }, asking("hi"), "denied", /only over https/],
    ];
    for (const [settings, request, code, why] of cases) {
      const fetch = () => Promise.reject(new Error("it was sent"));
      const error = await failure(all(open({ ...settings, fetch }).generate(request)));
      matches(`${error.name} ${error.code}`, new RegExp(`^TolmachError ${code}$`));
      matches(error.message, why);
    }
  },

  async "a failure to connect says why, without the key"({ open }) {
    const fetch = (_, { headers }) => Promise.reject(new Error(`no route for ${headers.flat().join(" ")}`));
    const error = await failure(all(open({ fetch }).generate(asking("hi"))));
    equal(error.code, "unavailable");
    matches(error.message, /can't connect to http:.*no route for.*\*{20}/);
  },
};
