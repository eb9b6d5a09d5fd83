// Packs a whole configuration, and uses it as a client of `tolmach serve` would, on each runtime that RUNTIMES names.

import { after, before, describe } from "node:test";

import { dialectTests } from "./served/dialects.js";
import { libraryTests } from "./served/library.js";
import { routeTests } from "./served/routes.js";
import { RUNTIMES } from "./served/runtimes.js";
import { stage, startVendors } from "./served/stage.js";

const chosen = process.env.RUNTIMES?.split(" ") ?? Object.keys(RUNTIMES);
await stage({ component: chosen.includes("wasmtime") });
const vendors = await startVendors();
after(vendors.stop);

for (const kind of chosen) {
  describe(`served on ${kind}`, { timeout: 900_000 }, () => {
    const served = { kind, vendors, start: RUNTIMES[kind] };
    before(async () => Object.assign(served, await RUNTIMES[kind](vendors.env)));
    after(() => served.stop?.());
    routeTests(served);
    dialectTests(served);
  });
}

if (chosen.includes("node")) describe("the library", () => libraryTests(vendors));
