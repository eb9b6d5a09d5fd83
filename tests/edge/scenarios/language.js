// The templates in JavaScript and Python, with the tricks that languages.js gives them.

import { all, asking, equal, failure, textOf } from "./kit.js";

async function endsIn({ open, script }, trick, code) {
  equal((await failure(all(open().generate({ ...asking("hi"), model: trick })))).code, code);
  const call = script("say");
  equal(textOf(await all(open().generate(call.request))), call.id);
}

export default {
  async "a long answer passes whole"({ open, script }) {
    equal(textOf(await all(open().generate(script("long").request))) === "word ".repeat(5000), true);
  },

  "one that spins runs out of fuel": (rig) => endsIn(rig, "spin", "fuel-exhausted"),

  "one that hoards runs out of memory": (rig) => endsIn(rig, "hoard", "memory-exceeded"),

  "one that recurses has crashed": (rig) => endsIn(rig, "recurse", "adapter-crashed"),
};
