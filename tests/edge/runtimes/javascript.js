// Each function starts a runtime, and gives `run(job)` and `stop()`.

import { readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { pathToFileURL } from "node:url";

import { exec, HERE, ROOT, STAGE } from "../build.js";
import { run } from "../scenarios/index.js";
import { listen } from "../vendor.js";
import { serve } from "./process.js";

const MEDIA_TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

const posting = (server) => ({
  ...server,
  run: async (job) => (await fetch(server.url, { method: "POST", body: JSON.stringify(job) })).text(),
});

export async function node() {
  const load = (adapter) => import(pathToFileURL(join(STAGE, "js", adapter, "index.js")));
  return { run: async (job) => run((await load(job.adapter)).createProvider, job), stop() {} };
}

export async function deno() {
  // The package's own command is a script, which would outlive its child's signal.
  const { stdout } = await exec(join(HERE, "node_modules/.bin/deno"), ["eval", "console.log(Deno.execPath())"]);
  const rights = ["--allow-net=127.0.0.1", "--allow-read=."];
  const env = { DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1", DENO_DIR: join(STAGE, "deno") };
  const args = ["serve", "--host=127.0.0.1", "--port=0", ...rights, "worker.js"];
  return posting(await serve(stdout.trim(), args, { cwd: join(STAGE, "js"), env }));
}

export async function workerd(folder = "js", env = {}) {
  const cwd = join(STAGE, folder);
  const { stdout } = await exec(process.execPath, [join(ROOT, "edge/examples/worker/configure.mjs")], { cwd });
  await writeFile(join(cwd, "workerd.capnp"), stdout);
  const args = ["serve", "workerd.capnp", "--socket-addr=http=127.0.0.1:0", "--control-fd=1"];
  const program = createRequire(import.meta.url)("workerd").default;
  return posting(await serve(program, args, { cwd, env, pattern: /"port":(\d+)/ }));
}

/** Serves the stage to a browser, and notes each path in `asked`. */
export function serveStage(asked = []) {
  return listen(async (request, response) => {
    const { pathname } = new URL(request.url, "http://stage");
    asked.push(pathname);
    const body = await readFile(join(STAGE, pathname)).catch(() => "");
    response.writeHead(200, { "content-type": MEDIA_TYPES[extname(pathname)] ?? "text/html" }).end(body);
  });
}

export async function chromium() {
  const files = await serveStage();
  const executablePath = process.env.CHROMIUM ?? (await exec("which", ["chromium"])).stdout.trim();
  const browser = await (await import("playwright-core")).chromium.launch({ executablePath, args: ["--disable-quic"] });
  const page = await browser.newPage({ viewport: { width: 860, height: 560 } });
  await page.goto(files.url);
  const inPage = async (job) => {
    const { run } = await import("/js/scenarios/index.js");
    const { createProvider } = await import(`/js/${job.adapter}/${job.entry ?? "index"}.js`);
    return run(createProvider, job);
  };
  return { url: files.url, page, run: (job) => page.evaluate(inPage, job), stop: () => (files.stop(), browser.close()) };
}
