// What no compiler would emit, in the component that the host's tests write by hand.
//
// `edge build` runs an adapter first, so this one behaves until it is given a base URL. Its length picks the trick.

import { equal, failure } from "./kit.js";

const FIRST_LENGTH = 100;
const forever = (step = "") => `(loop $again ${step} br $again)`;
const FUEL = "fuel-exhausted";
const MEMORY = "memory-exceeded";

/** `place` is where the code runs, if not in the call itself. A `wasi:http` runtime can't be told of an `isSilent` trap. */
const TRICKS = [
  { name: "g09 it spins in a destructor", code: FUEL, text: "(call $drop (call $new (i32.const 0)))" },
  { name: "g09 it spins in tail calls", code: FUEL, text: "(call $tail)" },
  { name: "g09 it spins in bulk", code: FUEL, text: forever("(memory.fill (i32.const 0) (i32.const 0) (i32.const 2000000))") },
  { name: "g09 it spins in the runtime", code: FUEL, text: forever("(table.fill (i32.const 0) (ref.func $tail) (table.size))") },
  { name: "g09 it spins in realloc", code: FUEL, place: "realloc", isSilent: true, text: forever() },
  { name: "g09 it spins after returning", code: FUEL, place: "post_return", isSilent: true, text: forever("(drop (memory.grow (i32.const 0)))") },
  { name: "g12 it grows two memories", code: MEMORY, text: "(drop (memory.grow 0 (i32.const 1600))) (drop (memory.grow 1 (i32.const 1600)))" },
  { name: "g12 it grows a table", code: MEMORY, text: forever("(drop (table.grow (ref.null func) (i32.const 1000000)))") },
  { name: "g12 it grows in realloc", code: MEMORY, place: "realloc", isSilent: true, text: "(drop (memory.grow (i32.const 60000)))" },
  { name: "g13 it divides by zero", code: "adapter-crashed", isSilent: true, text: "(drop (i32.div_u (i32.const 1) (global.get $zero)))" },
  { name: "g14 it leaks handles of its own", code: MEMORY, text: forever("(drop (call $new (i32.const 0)))") },
  { name: "g15 it returns one string many times", code: "contract-violation", isSilent: true, text: "(call $alias)" },
];

function tricksIn(place, length) {
  const guarded = (trick, at) => `(if (i32.eq ${length} (i32.const ${FIRST_LENGTH + at})) (then ${trick.text}))`;
  return TRICKS.map((trick, at) => (trick.place === place ? guarded(trick, at) : "")).join("\n");
}

/** For tests/e2e/src/handmade.wat. */
export const PARTS = {
  imports: `(import "thing" "new" (func $new (param i32) (result i32))) (import "thing" "drop" (func $drop (param i32)))`,
  module: `
    (memory 0)
    (table 1000 funcref)
    (global $zero (mut i32) (i32.const 0))
    (global $length (mut i32) (i32.const 0))
    (func $tail (export "tail") (return_call $tail))
    ;; Makes \`jobs\` a list at 4,096 that names the second MiB of memory 1,000 times.
    (func $alias (local $at i32)
      (i64.store (i32.const 16) (i64.const 0x3e8_0000_1000))
      (loop $again
        (i64.store offset=4096 (local.get $at) (i64.const 0x100000_00100000))
        (br_if $again (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 8000)))))`,
  realloc: tricksIn("realloc", "(local.get 3)"),
  describe: `(global.set $length (local.get 4)) ${tricksIn(undefined, "(local.get 4)")}`,
  post_return: tricksIn("post_return", "(global.get $length)"),
};

async function endsIn(rig, { code, isSilent }, at) {
  const error = await failure(rig.open({ base_url: `${rig.vendor}/`.padEnd(FIRST_LENGTH + at, "x") }).models());
  equal(error.code, isSilent && rig.overHttp ? "untyped" : code);
  equal(await rig.open().models(), []);
}

export default Object.fromEntries(TRICKS.map((trick, at) => [trick.name, (rig) => endsIn(rig, trick, at)]));
