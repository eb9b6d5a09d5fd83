// Fuel, memory and crashes: the host's guarantees 9 to 15, on every runtime. The limits are in build.js.

import { equal, failure, matches, textOf } from "./kit.js";
import { play } from "./rogue.js";

/** The trick ends in this error, both before any content and after a word, and the next call works. */
async function endsIn(rig, trick, code, why) {
  for (const played of [trick, { midway: trick }]) {
    const error = await failure(play(rig, played));
    equal([trick, error.code], [trick, code]);
    matches(error.message, why);
  }
  await stillWorks(rig);
}

/** A `wasi:http` runtime ends the whole component at a trap that can't be announced. */
async function endsUnannounced(rig, trick, code) {
  equal([trick, (await failure(play(rig, trick))).code], [trick, rig.overHttp ? "untyped" : code]);
  await stillWorks(rig);
}

async function stillWorks(rig) {
  equal(textOf(await play(rig, { events: [["started", "start 0", "say fine", "end 0", "done"]] })), "fine");
}

export default {
  "one that spins runs out of fuel": (rig) => endsIn(rig, "spin", "fuel-exhausted", /limits\.fuel/),

  "one that grows runs out of memory": (rig) => endsIn(rig, "grow_memory", "memory-exceeded", /160 MiB.*limits\.memory_mib/),

  async "one that recurses, traps or exits has crashed"(rig) {
    for (const trick of ["recurse", "trap"]) await endsIn(rig, trick, "adapter-crashed", /crashed/);
    await endsIn(rig, "exit", "adapter-crashed", /exited with status 0/);
  },

  async "costly calls end at the deadline"(rig) {
    const error = await failure(play(rig, { midway: "costly_host_calls" }));
    equal(error.code, "timeout");
    matches(error.message, /timeouts\.idle/);
  },

  async "what it holds in the guard is bounded"(rig) {
    await endsIn(rig, "leak_headers", "memory-exceeded", /too many resources/);
    await endsIn(rig, "leak_uploads", "denied", /limits\.request_mib/);
    equal(textOf(await play(rig, "park_strings")), "parked");
  },

  async "so is the list that it waits for"(rig) {
    equal(textOf(await play(rig, { poll_many: 4096 })), "4096");
    await endsIn(rig, { poll_many: 4097 }, "memory-exceeded", /too many resources/);
  },

  "a huge result is stopped before it is copied": (rig) => endsUnannounced(rig, "huge_string", "adapter-crashed"),

  async "it is stopped even where it can't call out"(rig) {
    await endsUnannounced(rig, { ambush: "spin_in_realloc" }, "fuel-exhausted");
    await endsUnannounced(rig, { ambush: "spin_after_returning" }, "fuel-exhausted");
    await endsUnannounced(rig, { ambush: "grow_in_realloc" }, "memory-exceeded");
  },
};
