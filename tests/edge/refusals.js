// What `edge build` refuses, before any runtime sees it.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { pack, STAGE } from "./build.js";
import { handmade } from "./handmade.js";

const REFUSED = [
  ["g06 shared memory", { module: "(memory 1 1 shared)" }, /threads/],
  ["g06 exceptions", { module: "(tag)" }, /exceptions/],
  ["g12 memories that start too large", { module: "(memory 1600) ".repeat(3) }, /limits\.memory_mib/],
  ["g12 tables that start too large", { module: "(table 9000000 funcref)" }, /limits\.memory_mib/],
  ["a module that it passes on", { outer: '(core module $m) (export "m" (core module $m))' }, /can't be metered.*passes on a module/],
  ["a name of the meter's", { module: '(global (export "tolmach:stopped") i32 (i32.const 1))' }, /can't be metered.*kept for the meter/],
];

export function refusalTests() {
  for (const [name, parts, why] of REFUSED) {
    test(name, async () => {
      const path = join(STAGE, "refused.wasm");
      writeFileSync(path, await handmade(parts));
      await assert.rejects(pack(path, "--js", "-o", join(STAGE, "refused")), ({ stderr }) => (assert.match(stderr, why), true));
    });
  }

  test("files in a single component", () => assert.rejects(pack("endless", "-o", join(STAGE, "endless.wasm")), /add --js/));
}
