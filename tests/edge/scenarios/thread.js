// One thread runs every call of the ES module. This build has fuel for hours, and room for two calls.

import { all, asking, equal, failure, matches, nextText, textOf } from "./kit.js";
import { play } from "./rogue.js";

/** Gives the rest of a call that has said a word and begun this trick. */
async function busyWith(trick, provider, signal) {
  const events = provider.generate(asking(JSON.stringify({ midway: trick })), { signal });
  while ((await nextText(events)) !== "word");
  return { ended: failure(all(events)) };
}

export default {
  async "g11 one that spins ends at its deadline"({ open }) {
    const error = await (await busyWith("spin", open({ timeouts: { idle: 0.2 } }))).ended;
    equal(error.code, "timeout");
    matches(error.message, /timeouts\.idle/);
  },

  async "g10 one that spins leaves room for another call, and for an abort"(rig) {
    const stopper = new AbortController();
    const { ended } = await busyWith("spin", rig.open(), stopper.signal);
    matches(textOf(await play(rig, { fetch: { request: "POST /chat", body: "look" } })), /you said/);
    stopper.abort();
    equal((await ended).name, "AbortError");
  },

  async "g17 a full provider queues against the deadline"(rig) {
    const stopper = new AbortController();
    const provider = rig.open({ timeouts: { first_token: 3 } });
    const calls = [await busyWith("sleep", provider, stopper.signal), await busyWith("sleep", provider, stopper.signal)];
    const ask = () => all(provider.generate(asking(JSON.stringify({ remember: "" }))));
    equal((await failure(ask())).code, "timeout");
    const queued = ask();
    stopper.abort();
    await Promise.all(calls.map((call) => call.ended));
    equal((await queued).at(-1).type, "done");
  },
};
