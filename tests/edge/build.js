// Packs the adapters under test with the program, as a user would.

import { execFile } from "node:child_process";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

import { NOTES } from "./scenarios/files.js";

export const HERE = import.meta.dirname;
export const ROOT = join(HERE, "../..");
export const ADAPTERS = ["openai", "anthropic", "rogue"];

const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
const ROGUE = process.env.ROGUE ?? join(TARGET, "adapters/wasm32-wasip2/guest-dev/tolmach_rogue.wasm");
const model = (name) => ({ type: "local", default_model: join(TARGET, `edge/models/${name}.gguf`) });
const CONFIG = {
  adapters: {
    rogue: { path: ROGUE, allow: { text: ["POST /chat"] }, timeouts: { idle: 2 } },
    reader: { path: ROGUE, allow: { text: ["POST /chat"] }, files: { notes: "notes" } },
  },
  providers: { saying: model("saying"), endless: { ...model("endless"), options: { context_tokens: 65536 } } },
};

/** Everything that the runtimes load. */
export const STAGE = join(TARGET, "edge/stage");

export const exec = promisify(execFile);

export async function pack(adapter, ...flags) {
  const program = process.env.TOLMACH ?? join(TARGET, "debug/tolmach");
  const env = { ...process.env, TOLMACH_CACHE: join(TARGET, "debug/adapter-cache") };
  // From here, npx finds the jco that is installed.
  await exec(program, ["edge", "build", adapter, "--config", join(STAGE, "tolmach.json"), ...flags], { cwd: HERE, env });
}

export async function stage({ proxies }) {
  rmSync(STAGE, { recursive: true, force: true });
  mkdirSync(STAGE, { recursive: true });
  writeFileSync(join(STAGE, "tolmach.json"), JSON.stringify(CONFIG));
  writeFileSync(join(STAGE, "notes"), NOTES);
  await Promise.all([...ADAPTERS, "endless", "reader"].map((adapter) => pack(adapter, "--js", "-o", join(STAGE, "js", adapter))));
  if (proxies) await Promise.all(ADAPTERS.map((adapter) => pack(adapter, "-o", join(STAGE, `${adapter}.wasm`))));

  cpSync(join(HERE, "scenarios"), join(STAGE, "js/scenarios"), { recursive: true });
  cpSync(join(HERE, "runtimes/worker.js"), join(STAGE, "js/worker.js"));
  writeFileSync(join(STAGE, "package.json"), '{ "type": "module" }');
  for (const [example, folder] of [["page", "remote"], ["worker", "tolmach"]]) {
    cpSync(join(ROOT, "edge/examples", example), join(STAGE, example), { recursive: true });
    cpSync(join(STAGE, "js/openai"), join(STAGE, example, folder), { recursive: true });
  }
  await pack("saying", "--js", "-o", join(STAGE, "page/local"));
}
