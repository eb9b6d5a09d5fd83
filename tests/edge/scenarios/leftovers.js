// The module puts a used instance back as it was made. These components crash if they find a trace of an earlier use.

import { equal, KEY } from "./kit.js";

const crashIf = (condition) => `(if ${condition} (then unreachable))`;
const LONG_URL = 100;

/** For tests/e2e/src/handmade.wat. Only the first has nothing but state that can be put back. */
export const MARKING = {
  forgetful: {
    imports: `(import "thing" "new" (func $new (param i32) (result i32)))`,
    module: `(memory $hidden 1) (data (memory $hidden) (i32.const 900) "\\07") (global $seen (mut i64) (i64.const 0))`,
    describe: `
      ${crashIf("(i64.ne (global.get $seen) (i64.const 0))")}
      ${crashIf("(i32.ne (call $new (i32.const 0)) (i32.const 1))")}
      ${crashIf("(i32.ne (memory.size $hidden) (i32.const 1))")}
      ${[0, 900, 65535].map((at) => crashIf(`(i32.ne (i32.load8_u $hidden (i32.const ${at})) (i32.const ${at === 900 ? 7 : 0}))`)).join("")}
      (global.set $seen (i64.const 1))
      (memory.fill $hidden (i32.const 0) (i32.const 1) (i32.const 65536))
      (drop (memory.grow $hidden (i32.eq (local.get 4) (i32.const ${LONG_URL}))))`,
  },
  tabled: {
    module: `(table 1 funcref) (func $mark (export "mark"))`,
    describe: `${crashIf("(i32.eqz (ref.is_null (table.get (i32.const 0))))")} (table.set (i32.const 0) (ref.func $mark))`,
  },
  dropping: {
    module: `(data $once "x")`,
    describe: "(memory.init $once (i32.const 9000) (i32.const 0) (i32.const 1)) (data.drop $once)",
  },
  vectored: {
    module: "(global $seen (mut v128) (v128.const i64x2 0 0))",
    describe: `${crashIf("(v128.any_true (global.get $seen))")} (global.set $seen (v128.const i64x2 1 1))`,
  },
};

/** New settings have the adapter describe itself. Gives the memories of the sandboxes that were made for that. */
async function use({ open, vendor }, length) {
  const { instantiate } = WebAssembly;
  const made = [];
  WebAssembly.instantiate = (...values) => instantiate(...values).then((instance) => (made.push(instance.exports), instance));
  try {
    await open({ base_url: `${vendor}/${crypto.randomUUID()}`.padEnd(length, "x") }).models();
  } finally {
    WebAssembly.instantiate = instantiate;
  }
  const isGateway = (exports) => Object.keys(exports).some((name) => name.startsWith("tolmach:edge/gateway"));
  return made.filter((exports) => !isGateway(exports)).flatMap((exports) => exports.memory ?? []);
}

export const reused = {
  async "g35 an instance is used again, with no key, byte, variable or handle left"(rig) {
    const memories = await use(rig, 0);
    const holdsKey = ({ buffer }) => new TextDecoder().decode(buffer).includes(KEY);
    equal([memories.length > 0, memories.some(holdsKey)], [true, false]);
    for (const length of [0, 0, LONG_URL]) equal((await use(rig, length)).length, 0);
    equal(["once it has grown", (await use(rig, 0)).length], ["once it has grown", memories.length]);
  },
};

export const remade = {
  async "g35 an instance with any other state is made afresh"(rig) {
    for (let round = 0; round < 3; round++) equal((await use(rig, 0)).length > 0, true);
  },
};
