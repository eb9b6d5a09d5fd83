// wasmtime and V8 both learn of a trap by a signal, and each must get its own.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import { Host } from "tolmach";

import { ask, programPath, withRogue } from "./support.mjs";

// (module (memory 1) (func (export "read") (param i32) (result i32) (i32.load (local.get 0))))
const MODULE = "0061736d0100000001060160017f017f030201000503010001070801047265616400000a0901070020002802000b";

function assertV8Traps() {
  const { read } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(MODULE, "hex"))).exports;
  assert.equal(read(0), 0);
  assert.throws(() => read(1 << 20), { name: "RuntimeError", message: /out of bounds/ });
  const recurse = () => recurse() + 1;
  assert.throws(recurse, RangeError);
}

assertV8Traps();
const host = await Host.load(withRogue());

for (const [trick, message] of [
  ["read_out_of_bounds", /out of bounds/],
  ["recurse", /stack/],
  ["trap", /unreachable/],
]) {
  test(`the trap of \`${trick}\` is an error, and V8's own still work`, async () => {
    for (let round = 0; round < 3; round++) {
      const answer = host.generate(ask(`"${trick}"`, { model: "rogue" })).answer();
      assertV8Traps();
      await assert.rejects(answer, { code: "adapter-crashed", message });
      assertV8Traps();
    }
    assert.equal((await host.generate(ask("Hi", { model: "echo" })).answer()).text, "Hi");
  });
}

test("it is an error in a worker too", async () => {
  const { adapters, providers } = withRogue();
  const env = { ...process.env, CONFIG: JSON.stringify({ adapters, providers: { rogue: providers.rogue } }) };
  const worker = new Worker(programPath("chat.mjs"), { env, argv: ["go-on", '"read_out_of_bounds"'], stdout: true });
  assert.equal(String(await once(worker.stdout, "data")), "TolmachError\n");
  assertV8Traps();
});
