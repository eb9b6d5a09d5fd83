// The examples of the guide, which is the package's README, as one program.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";

const guide = readFileSync("node_modules/tolmach/README.md", "utf8");
const examples = [...guide.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);

const GIVEN = `
import { readFileSync } from "node:fs";
const component = readFileSync(process.env.ROGUE);
const chosenIds = ["allow.text POST /**"];
const posted = "base_url=https://vendor.example";
const vault = { keyOf: (user) => "the key of " + user };
`;
const SHOWN = "console.log(problems.length, typeof provider.generate);";

async function run(code) {
  writeFileSync("guide.mjs", code);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["guide.mjs"]);
  assert.equal(stderr, "");
  return stdout;
}

test("they run, with `echo` in place of the model", async () => {
  const code = examples.join("\n").replace("local: {}", 'local: { type: "echo" }');
  assert.match(await run(GIVEN + code + SHOWN), /^Why is the sky blue\?{.*output_tokens: 5.*} 2\n0 function\n$/s);
});

test("the first streams a real model's answer", { skip: !process.env.HF_HOME && "needs LOCAL=1" }, async (t) => {
  const answer = await run(examples[0]);
  t.diagnostic(answer);
  assert.match(answer, /light|atmosphere|scatter/i);
});
