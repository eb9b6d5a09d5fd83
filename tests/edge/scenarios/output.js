// The host's guarantees about an adapter's events, on every runtime.

import { equal, matches } from "./kit.js";
import { fails, play, stillWorks } from "./rogue.js";

const VIOLATION = "contract-violation";

export default {
  async "g16 its output goes nowhere, and its messages are escaped"(rig) {
    await play(rig, "flood_output");
    const error = await fails(rig, { events: [["fail \x1b[2J\u{9b}\u{202e}\nforged line"]] }, "unavailable");
    matches(error.message, /\\u\{1b\}\[2J\\u\{9b\}\\u\{202e\} forged line/);
  },

  async "g36 endless, oversized and empty batches are stopped"(rig) {
    await fails(rig, { repeat: [`say ${"x".repeat(1 << 16)}`, 16] }, VIOLATION, /limits\.output_mib/);
    await fails(rig, { repeat: ["say ", 70_000] }, VIOLATION, /65536 events at once/);
    await fails(rig, { repeat: ["say ", 0] }, VIOLATION, /no events/);
    await stillWorks(rig);
  },

  async "g37 a broken order is a violation"(rig) {
    const afterStart = [["started"], ["delta 0"], ["start 1"], ["start 4294967295"], ["start 0", "bytes 0"], ["start 0", "end 0", "end 0"], ["start 0", "done"], ["done", "done"], ["vector"]];
    const orders = [["start 0"], ["done"], ["custom not json"], ...afterStart.map((rest) => ["started", ...rest])];
    for (const order of orders) await fails(rig, { events: [order] }, VIOLATION);
  },

  async "g38 the host's errors, counts and waits can't be forged"(rig) {
    for (const code of ["denied", "fuel-exhausted", "cancelled"]) await fails(rig, { events: [[`forge ${code}`]] }, VIOLATION, new RegExp(code));
    equal((await fails(rig, { events: [["wait"]] }, "rate-limit")).retry_after_ms, 3_600_000);
    const { usage } = (await play(rig, { events: [["started", `usage ${2n ** 64n - 1n}`, "done"]] })).at(-1);
    equal(usage.input_tokens, 2 ** 40);
  },
};
