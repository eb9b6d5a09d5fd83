// The configuration under test, its vendors, and its two builds.

import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { exec, ROOT } from "../build.js";
import { KEY, rig } from "../scenarios/kit.js";
import { listen, startVendor } from "../vendor.js";

const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");

export const STAGE = join(TARGET, "edge/served");
export const CLIENT_KEY = "client-key-of-the-tests";
export const DOWN_KEY = "sk-key-of-the-vendor-that-is-down";

const vendor = (type, more) => ({ type, api_key: "${NOT_SET_WHEN_BUILDING}", default_model: "m", ...more });
const CONFIG = {
  providers: {
    down: vendor("openai", { max_retries: 1, backoff: 0.01, breaker: { min_failures: 1000 } }),
    "down-too": vendor("openai", { max_retries: 0, breaker: { min_failures: 1 } }),
    claude: vendor("anthropic", { max_retries: 0 }),
    gpt: vendor("openai", { max_retries: 0 }),
    echo: { type: "echo" },
    narrow: { type: "echo", options: { delay_ms: 20 }, rate: { concurrent: 1 } },
    late: { type: "echo", options: { wait_ms: 1500 } },
  },
  routes: {
    chat: { providers: ["down", "claude"] },
    retried: { providers: ["down"] },
    broken: { providers: ["down-too", "claude"] },
    raced: { providers: ["late", "echo"], race_after: 0.05 },
  },
};

export async function pack(...args) {
  const program = process.env.TOLMACH ?? join(TARGET, "debug/tolmach");
  const env = { PATH: "", TOLMACH_CACHE: join(TARGET, "debug/adapter-cache") };
  await exec(program, ["edge", "build", "--config", "tolmach.json", ...args], { cwd: STAGE, env });
}

export async function stage({ component }) {
  rmSync(STAGE, { recursive: true, force: true });
  mkdirSync(STAGE, { recursive: true });
  writeFileSync(join(STAGE, "tolmach.json"), JSON.stringify(CONFIG));
  cpSync(join(ROOT, "edge/examples/worker"), join(STAGE, "worker"), { recursive: true });
  await pack("--js", "-o", "worker/tolmach");
  if (component) await pack("-o", "tolmach.wasm");
}

/** One vendor that is up, and one that answers 503 and notes each request in `refused`. */
export async function startVendors() {
  const up = await startVendor();
  const refused = [];
  const down = await listen((request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", request.headers["access-control-request-headers"] ?? "");
    if (request.method === "OPTIONS") return response.end();
    refused.push(request.headers.authorization);
    response.writeHead(503).end('{"error":{"message":"Down for the day."}}');
  });
  const env = { TOLMACH_CLIENT_KEY: CLIENT_KEY };
  const places = { DOWN: [down, DOWN_KEY], DOWN_TOO: [down, DOWN_KEY], CLAUDE: [up, KEY], GPT: [up, KEY] };
  for (const [name, [{ url }, key]] of Object.entries(places)) {
    env[`TOLMACH_${name}_BASE_URL`] = `${url}/v1`;
    env[`TOLMACH_${name}_API_KEY`] = key;
  }
  return { env, refused, script: rig(undefined, up.url).script, stop: () => [up, down].forEach((it) => it.stop()) };
}

/** Posts JSON or a form as a client that has the key. */
export function post({ send }, path, body, headers = { authorization: `Bearer ${CLIENT_KEY}` }) {
  if (body instanceof FormData) return send(path, { method: "POST", headers, body });
  return send(path, { method: "POST", headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) });
}
