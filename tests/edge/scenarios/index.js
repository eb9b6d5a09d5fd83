import credentials from "./credentials.js";
import files from "./files.js";
import honest from "./honest.js";
import { all, rig } from "./kit.js";
import language from "./language.js";
import local from "./local.js";
import module from "./module.js";
import resources from "./resources.js";
import rogue from "./rogue.js";
import thread from "./thread.js";

/** Not a test: it times whole short calls. The first also compiles. */
const measure = {
  async calls({ open, script }) {
    const times = [];
    for (let round = 0; round < 101; round++) {
      const start = performance.now();
      await all(open().generate(script("say").request));
      times.push(performance.now() - start);
    }
    const [first, ...later] = times.map((time) => Number(time.toFixed(1)));
    return `first call ${first} ms, then ${later.sort((one, other) => one - other)[50]} ms (median)`;
  },
};

export const SUITES = { credentials, files, honest, language, local, measure, module, resources, rogue, thread };

/** Runs one scenario, and gives what it has to report: for a test, what went wrong. */
export async function run(createProvider, { vendor, suite, name, overHttp }) {
  try {
    return (await SUITES[suite][name]({ ...rig(createProvider, vendor), overHttp })) ?? "";
  } catch (error) {
    return `${error}\n${error.stack}`;
  }
}
