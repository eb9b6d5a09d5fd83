// The host's guarantees about fuel, memory and crashes, on every runtime.

import { equal, textOf } from "./kit.js";
import { fails, play, stillWorks } from "./rogue.js";

/** The trick ends in this error, both before any content and after a word, and the next call works. */
async function endsIn(rig, trick, code, why) {
  for (const played of [trick, { midway: trick }]) await fails(rig, played, code, why);
  await stillWorks(rig);
}

/** A `wasi:http` runtime ends the whole component at a trap that can't be announced. */
async function endsSilently(rig, trick, code) {
  await fails(rig, trick, rig.overHttp ? "untyped" : code);
  await stillWorks(rig);
}

export default {
  "g09 one that spins runs out of fuel": (rig) => endsIn(rig, "spin", "fuel-exhausted", /limits\.fuel/),

  async "g09 g12 it is stopped even where it can't call out"(rig) {
    await endsSilently(rig, { ambush: "spin_in_realloc" }, "fuel-exhausted");
    await endsSilently(rig, { ambush: "spin_after_returning" }, "fuel-exhausted");
    await endsSilently(rig, { ambush: "grow_in_realloc" }, "memory-exceeded");
  },

  async "g11 sleeping, polling and costly calls end at the deadline"(rig) {
    for (const midway of ["sleep", "poll_forever", "costly_host_calls"]) await fails(rig, { midway }, "timeout", /timeouts\.idle/);
  },

  "g12 one that grows runs out of memory": (rig) => endsIn(rig, "grow_memory", "memory-exceeded", /160 MiB.*limits\.memory_mib/),

  async "g13 one that recurses, traps or exits has crashed"(rig) {
    for (const trick of ["recurse", "trap", { panic: ["", "no"] }]) await endsIn(rig, trick, "adapter-crashed", /crashed/);
    await endsIn(rig, "exit", "adapter-crashed", /exited with status 0/);
    await endsSilently(rig, "read_out_of_bounds", "adapter-crashed");
  },

  async "g14 what it holds in the guard is bounded"(rig) {
    await endsIn(rig, "leak_headers", "memory-exceeded", /too many resources/);
    await endsIn(rig, "leak_handles", "memory-exceeded", /too many resources/);
    await endsIn(rig, "leak_uploads", "denied", /limits\.request_mib/);
    equal(textOf(await play(rig, "park_strings")), "parked");
  },

  async "g14 so is the list that it waits for"(rig) {
    equal(textOf(await play(rig, { poll_many: 4096 })), "4096");
    await endsIn(rig, { poll_many: 4097 }, "memory-exceeded", /too many resources/);
  },

  "g15 a huge result is stopped before it is copied": (rig) => endsSilently(rig, "huge_string", "contract-violation"),
};
