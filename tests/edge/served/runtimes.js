// Each function starts the build with these variables, and gives `send(path, init)` and `stop()`.

import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { exec, HERE } from "../build.js";
import { serve } from "../runtimes/process.js";
import { listen } from "../vendor.js";
import { STAGE } from "./stage.js";

const WORKER = join(STAGE, "worker");

const overHttp = ({ url, stop }) => ({ send: (path, init) => fetch(url + path, init), stop });

export const load = (folder = "worker/tolmach") => import(pathToFileURL(join(STAGE, folder, "index.js")));

async function node(env) {
  const handler = (await load()).createHandler({ env });
  return { send: (path, init) => handler(new Request(`http://edge.example${path}`, init)), stop() {} };
}

async function deno(env) {
  // The package's own command is a script, which would outlive its child's signal.
  const { stdout } = await exec(join(HERE, "node_modules/.bin/deno"), ["eval", "console.log(Deno.execPath())"]);
  const rights = ["--allow-net=127.0.0.1", "--allow-read=tolmach", "--allow-env=TOLMACH_*"];
  const args = ["serve", "--host=127.0.0.1", "--port=0", ...rights, "tolmach/index.js"];
  const own = { DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1", DENO_DIR: join(STAGE, "deno") };
  return overHttp(await serve(stdout.trim(), args, { cwd: WORKER, env: { ...env, ...own } }));
}

async function workerd(env) {
  const { stdout } = await exec(process.execPath, ["configure.mjs", "gateway.js"], { cwd: WORKER, env });
  await writeFile(join(WORKER, "workerd.capnp"), stdout);
  const args = ["serve", "workerd.capnp", "--socket-addr=http=127.0.0.1:0", "--control-fd=1"];
  const program = createRequire(import.meta.url)("workerd").default;
  return overHttp(await serve(program, args, { cwd: WORKER, env, pattern: /"port":(\d+)/ }));
}

async function wasmtime(env) {
  const program = process.env.WASMTIME ?? "wasmtime";
  if (!existsSync(join(STAGE, "tolmach.cwasm"))) await exec(program, ["compile", "tolmach.wasm"], { cwd: STAGE });
  const variables = Object.keys(env).flatMap((name) => ["--env", name]);
  const flags = ["-S", "cli", "-O", "pooling-allocator=n", "--addr=127.0.0.1:0", "--allow-precompiled"];
  return overHttp(await serve(program, ["serve", ...flags, ...variables, "tolmach.cwasm"], { cwd: STAGE, env }));
}

/** The handler runs in a page, as a service worker's would. Its responses come out whole. */
async function chromium(env) {
  const files = await listen(async ({ url }, response) => {
    const type = url.endsWith(".wasm") ? "application/wasm" : url.endsWith(".js") ? "text/javascript" : "text/html";
    response.writeHead(200, { "content-type": type }).end(await readFile(join(WORKER, url)).catch(() => ""));
  });
  const executablePath = process.env.CHROMIUM ?? (await exec("which", ["chromium"])).stdout.trim();
  const browser = await (await import("playwright-core")).chromium.launch({ executablePath, args: ["--disable-quic"] });
  const page = await browser.newPage();
  await page.goto(files.url);
  const inPage = async ({ env, path, body, ...init }) => {
    const { createHandler } = await import("/tolmach/index.js");
    const response = await createHandler({ env })(new Request(path, { ...init, body: body && new Uint8Array(body) }));
    return { status: response.status, headers: [...response.headers], body: [...(await response.bytes())] };
  };
  const send = async (path, init) => {
    const request = new Request(files.url, init);
    const sent = { method: request.method, headers: [...request.headers], body: request.body && [...(await request.bytes())] };
    const { body, ...head } = await page.evaluate(inPage, { env, path, ...sent });
    return new Response(new Uint8Array(body), head);
  };
  return { send, stop: () => (files.stop(), browser.close()) };
}

export const RUNTIMES = { node, deno, workerd, chromium, wasmtime };
