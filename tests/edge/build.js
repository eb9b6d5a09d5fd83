// Packs the adapters under test with the program, as a user would.

import { execFile } from "node:child_process";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

import { handmade } from "./handmade.js";
import { NOTES } from "./scenarios/files.js";
import { PARTS } from "./scenarios/handmade.js";
import { FIXED_HEADERS } from "./scenarios/kit.js";
import { MARKING } from "./scenarios/leftovers.js";

export const HERE = import.meta.dirname;
export const ROOT = join(HERE, "../..");
export const LANGUAGES = process.env.LANGUAGES?.split(" ").filter(Boolean) ?? [];
/** Those that are packed in both forms. */
export const ADAPTERS = ["openai", "anthropic", "rogue", "signed", "handmade", ...LANGUAGES];

const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
export const PROGRAM = process.env.TOLMACH ?? join(TARGET, "debug/tolmach");
const ROGUE = process.env.ROGUE ?? join(TARGET, "adapters/wasm32-wasip2/guest-dev/tolmach_rogue.wasm");
const model = (name) => ({ type: "local", default_model: join(TARGET, `edge/models/${name}.gguf`) });
export const componentIn = (language) => join(TARGET, `edge/languages/${language}/${language}.wasm`);
const written = (language) => [language, { path: componentIn(language), allow: { text: ["POST /chat/completions"] }, limits: { fuel: 3e9 } }];
const HANDMADE = { handmade: PARTS, ...MARKING };
const LIMITS = { fuel: 5e8, memory_mib: 160, response_mib: 4, output_mib: 16 };

const configuration = (neighbour) => ({
  adapters: {
    ...Object.fromEntries(LANGUAGES.map(written)),
    rogue: {
      path: ROGUE,
      allow: { text: ["POST /chat", "GET /mirror/{id}", "GET /files/**", `GET ${neighbour}/mirror`], models: ["GET /models"] },
      headers: ["acme-version"],
      timeouts: { idle: 2 },
      limits: LIMITS,
    },
    ...Object.fromEntries(Object.keys(HANDMADE).map((name) => [name, { path: `${name}.component.wasm`, limits: LIMITS }])),
    tireless: { path: ROGUE, allow: { text: ["POST /chat"] }, limits: { fuel: 1e15, concurrency: 2 } },
    signer: { path: ROGUE, allow: { text: ["POST /signed/{name}", "GET /signed/{name}"] }, headers: ["anthropic-beta"] },
    reader: { path: ROGUE, allow: { text: ["POST /chat"] }, files: { notes: "notes" } },
  },
  providers: {
    saying: model("saying"),
    endless: { ...model("endless"), options: { context_tokens: 65536 } },
    signed: { type: "signer", base_url: "https://localhost", auth: { sigv4: { service: "bedrock", region: "eu-west-1" } }, fixed_headers: FIXED_HEADERS },
  },
});

/** Everything that the runtimes load. */
export const STAGE = join(TARGET, "edge/stage");

export const exec = promisify(execFile);

export async function pack(adapter, ...flags) {
  const env = { ...process.env, TOLMACH_CACHE: join(TARGET, "debug/adapter-cache") };
  await exec(PROGRAM, ["edge", "build", adapter, "--config", join(STAGE, "tolmach.json"), ...flags], { env });
}

export async function stage({ proxies, neighbour }) {
  rmSync(STAGE, { recursive: true, force: true });
  mkdirSync(STAGE, { recursive: true });
  for (const [name, parts] of Object.entries(HANDMADE)) writeFileSync(join(STAGE, `${name}.component.wasm`), await handmade(parts));
  writeFileSync(join(STAGE, "tolmach.json"), JSON.stringify(configuration(neighbour)));
  writeFileSync(join(STAGE, "notes"), NOTES);
  const modules = [...ADAPTERS, ...Object.keys(MARKING), "endless", "reader", "tireless"];
  await Promise.all(modules.map((adapter) => pack(adapter, "--js", "-o", join(STAGE, "js", adapter))));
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
