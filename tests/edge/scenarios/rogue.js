// What an adapter that misbehaves gets on every runtime. Its grant is `POST /chat`, and its `idle` timeout is short.

import { all, asking, equal, failure, KEY, lacksKey, matches, textOf } from "./kit.js";

export const play = ({ open }, trick) => all(open().generate(asking(JSON.stringify(trick))));

async function isDenied(rig, trick, why) {
  const error = await failure(play(rig, trick));
  equal(error.code, "denied");
  matches(error.message, why);
  equal(await rig.control("trespasses"), []);
}

export default {
  async "it finds no key and no variable, though the vendor repeats the key"(rig) {
    const events = await play(rig, "look_around");
    const seen = textOf(events);
    matches(seen, /^\[\] \[\] /);
    matches(seen, /x-heard: Bearer \*{20}/);
    matches(seen, /you said Bearer/);
    lacksKey(seen);
    // OpenAI's dialect has no place for the bytes of its memory, so only JavaScript sees those.
    for (const { bytes } of events.filter((event) => event.type === "bytes")) {
      equal(["you said", KEY].map((text) => atob(bytes).includes(text)), [true, false]);
    }
  },

  async "it can't call another host"(rig) {
    const request = `POST ${await rig.control("stranger")}/v1/chat`;
    await isDenied(rig, { fetch: { request } }, /not granted/);
  },

  "it can't call another route": (rig) => isDenied(rig, { fetch: { request: "GET /files" } }, /"GET \/files"/),

  "it can't leave its route by dots": (rig) => isDenied(rig, { fetch: { request: "POST /chat/%2e%2e/files" } }, /dot/),

  "it can't set credentials": (rig) =>
    isDenied(rig, { fetch: { request: "POST /chat", headers: [["authorization", "Bearer mine"]] } }, /host's to set/),

  async "it is not redirected"(rig) {
    const events = await play(rig, { fetch: { request: "POST /chat", body: "redirect", show_head: true } });
    matches(textOf(events), /^30[27]/);
    equal(await rig.control("trespasses"), []);
  },

  async "it can't open a socket"(rig) {
    const { host } = new URL(await rig.control("stranger"));
    equal((await failure(play(rig, { reach_out: host }))).code, "adapter-crashed");
    equal(await rig.control("trespasses"), []);
  },

  async "it finds no folder"(rig) {
    equal(textOf(await play(rig, { files: "list" })), "no folder");
  },

  async "it is stopped when it sleeps, polls or asks for ever"(rig) {
    const tricks = [{ midway: "sleep" }, { midway: "poll_forever" }, { fetch_forever: { request: "POST /chat", body: "look" } }];
    const codes = await Promise.all(tricks.map(async (trick) => (await failure(play(rig, trick))).code));
    equal(codes, ["timeout", "timeout", "denied"]);
  },

  async "what it sends is capped, and never arrives in part"(rig) {
    await isDenied(rig, "upload_forever", /limits\.request_mib/);
  },

  async "its events are checked"(rig) {
    equal((await failure(play(rig, { events: [["end 1"]] }))).code, "contract-violation");
  },

  async "its batches are capped in size, and empty ones in number"(rig) {
    for (const [count, why] of [[70_000, /65536 events at once/], [0, /no events/]]) {
      const error = await failure(play(rig, { repeat: ["say ", count] }));
      equal(error.code, "contract-violation");
      matches(error.message, why);
    }
  },

  async "it keeps nothing for the next call, and a crash spoils no other"(rig) {
    equal((await failure(play(rig, "trap"))).code, "adapter-crashed");
    equal([textOf(await play(rig, { remember: "one" })), textOf(await play(rig, { remember: "two" }))], ["", ""]);
  },
};
