// The host's guarantees about keys and prompts, on every runtime.

import { equal, KEY, lacksKey, matches, textOf } from "./kit.js";
import { fails, fetching, isDenied, play } from "./rogue.js";

const withHeader = (name, value) => fetching("POST /chat", { headers: [[name, value]] });

export default {
  async "g27 g30 it finds no key and no variable, though the vendor repeats the key"(rig) {
    const events = await play(rig, "look_around");
    const seen = textOf(events);
    matches(seen, /^\[\] \[\] /);
    matches(seen, /x-heard: Bearer \*{20}/);
    matches(seen, /you said Bearer/);
    lacksKey(seen);
    // OpenAI's dialect has no place for the bytes of its memory, so only JavaScript sees those.
    if (rig.overHttp) return;
    const memory = events.flatMap((event) => (event.type === "bytes" ? atob(event.bytes) : [])).join("");
    equal(["you said", KEY].map((text) => memory.includes(text)), [true, false]);
  },

  async "g28 credentials are the host's to set"(rig) {
    for (const name of ["authorization", "cookie", "x-api-key", "openai-organization", "x-forwarded-for", "forwarded", "x-http-method-override"]) {
      await isDenied(rig, withHeader(name, "mine"), new RegExp(name));
    }
    for (const query of ["key=mine", "a=1&API_KEY=mine", "%6bey=mine", "a=1;access_token=mine", "_method=DELETE"]) {
      await isDenied(rig, fetching(`POST /chat?${query}`), /the host's to set/);
    }
    const { url, headers } = JSON.parse(textOf(await play(rig, fetching("GET /mirror/1?alt=sse", { headers: [["acme-version", "3"]] }))));
    equal([url, headers["acme-version"]], ["/v1/mirror/1?alt=sse", "3"]);
  },

  async "g29 a granted origin that is not the base URL's gets no key"(rig) {
    const { headers } = JSON.parse(textOf(await play(rig, fetching(`GET ${await rig.control("neighbour")}/mirror`))));
    equal(["host", "authorization"].map((name) => name in headers), [true, false]);
  },

  async "g31 no part of a masked key reaches it"(rig) {
    lacksKey((await fails(rig, fetching("POST /chat", { body: "refuse" }), "auth", /Wrong key/)).message);
  },

  async "g32 it can't ask for compression or ranges"(rig) {
    for (const [name, value] of [["accept-encoding", "gzip"], ["range", "bytes=0-9"], ["te", "gzip"]]) {
      await isDenied(rig, withHeader(name, value), new RegExp(name));
    }
  },

  async "g35 it keeps nothing for the next call"(rig) {
    for (const secret of ["one", "two"]) equal(textOf(await play(rig, { remember: secret })), "");
  },
};
