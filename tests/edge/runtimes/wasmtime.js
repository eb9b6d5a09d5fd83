// `wasmtime serve`, and a client that makes OpenAI's dialect look like the ES module, so that the same scenarios run.

import { join } from "node:path";

import { ADAPTERS, exec, STAGE } from "../build.js";
import { run } from "../scenarios/index.js";
import { KEY } from "../scenarios/kit.js";
import { serve } from "./process.js";

export const CLIENT_KEY = "client-key-of-the-tests";

const WASMTIME = process.env.WASMTIME ?? "wasmtime";
const CODES = { rate_limit_exceeded: "rate-limit", provider_auth_failed: "auth", bad_response: "bad-response" };

/** Serves an adapter with these variables and no others. */
export function front(adapter, env) {
  const variables = Object.keys(env).flatMap((name) => ["--env", name]);
  const component = join(STAGE, `${adapter}.cwasm`);
  // The build that the Makefile makes has no pooling allocator.
  const flags = ["-S", "cli", "-O", "pooling-allocator=n", "--addr=127.0.0.1:0", "--allow-precompiled"];
  return serve(WASMTIME, ["serve", ...flags, ...variables, component], { env });
}

export async function wasmtime(vendor) {
  // Compiled once, since other settings take another server.
  for (const adapter of ADAPTERS) await exec(WASMTIME, ["compile", `${adapter}.wasm`], { cwd: STAGE });
  const started = new Map();
  const server = (adapter, { base_url = `${vendor}/v1`, api_key = KEY, fixed_headers } = {}) => {
    const headers = fixed_headers && { TOLMACH_FIXED_HEADERS: JSON.stringify(fixed_headers) };
    const env = { TOLMACH_BASE_URL: base_url, TOLMACH_API_KEY: api_key, TOLMACH_CLIENT_KEY: CLIENT_KEY, ...headers };
    return started.getOrInsertComputed(JSON.stringify([adapter, env]), () => front(adapter, env));
  };
  const servers = () => Promise.all(started.values());
  return {
    server,
    servers,
    run: (job) => run((settings) => client(server(job.adapter, settings)), { ...job, overHttp: true }),
    stop: async () => Promise.all((await servers()).map(({ stop }) => stop())),
  };
}

function failed({ code, message }, headers) {
  const own = code === "adapter_failed" ? message.split(":")[0] : (CODES[code] ?? code);
  return Object.assign(new Error(message), { code: own, retry_after_ms: Number(headers?.get("retry-after-ms")) });
}

/** The runtime's own 500, or a stream that was cut. */
const crashed = (cause) => Object.assign(new Error("the component trapped", { cause }), { code: "untyped" });

function client(server) {
  async function send(path, init) {
    const response = await fetch((await server).url + path, { ...init, headers: { authorization: `Bearer ${CLIENT_KEY}` } });
    if (response.ok) return response;
    if (response.headers.get("content-type") !== "application/json") throw crashed();
    throw failed((await response.json()).error, response.headers);
  }

  return {
    models: async () => (await (await send("/v1/models")).json()).data,

    async *generate({ tools, ...request }, { signal } = {}) {
      const functions = tools?.map((tool) => ({ type: "function", function: tool }));
      const body = JSON.stringify({ ...request, tools: functions, stream: true, stream_options: { include_usage: true } });
      const done = { type: "done", message: { parts: [] } };
      for await (const data of events(await send("/v1/chat/completions", { method: "POST", body, signal }))) {
        if (data === "[DONE]") return yield done;
        const { error, choices, usage } = JSON.parse(data);
        if (error) throw failed(error);
        const { delta, finish_reason } = choices[0] ?? {};
        if (delta?.content) yield { type: "text", text: delta.content };
        for (const { index, id, function: piece } of delta?.tool_calls ?? []) {
          done.message.parts[index] ??= { body: { tool_call: { id, name: piece.name, arguments: "" } } };
          done.message.parts[index].body.tool_call.arguments += piece.arguments ?? "";
        }
        if (finish_reason) done.finish = { reason: finish_reason.replace("_", "-") };
        if (usage) done.usage = { input_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens };
      }
      throw crashed();
    },
  };
}

async function* events(response) {
  let rest = "";
  try {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      yield* lines.filter((line) => line.startsWith("data: ")).map((line) => line.slice("data: ".length));
    }
  } catch (error) {
    throw error.name === "AbortError" ? error : crashed(error);
  }
}
