// A vendor that each test plays by hand, and programs to run beside it. It shares the event loop with the host's
// caller, so no test would end if a call blocked that.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { on, once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const KEY = "sk-canary-4Hq8vN2xZt7LmB5cWr9YdK3p";
export const ECHO = { providers: { echo: {} } };
export const ROGUE = readFileSync(process.env.ROGUE);

export const ask = (content, more) => ({ messages: [{ role: "user", content }], ...more });

export const withRogue = () => ({
  adapters: { rogue: { path: process.env.ROGUE, sha256: createHash("sha256").update(ROGUE).digest("hex") } },
  providers: { rogue: { max_retries: 0, breaker: { min_failures: 1000 } }, echo: {} },
});

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Reads up to the next text, and leaves the call open. */
export async function nextText(call) {
  const events = call[Symbol.asyncIterator]();
  for (;;) {
    const { value } = await events.next();
    if (value.type === "text") return value.text;
  }
}

class Exchange {
  constructor(request, response) {
    this.request = request;
    this.response = response;
    this.closed = once(response, "close");
  }

  #send(choice) {
    if (!this.response.headersSent) this.response.setHeader("content-type", "text/event-stream");
    return this.response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
  }

  say(content) {
    return this.#send({ delta: { content } });
  }

  end() {
    this.#send({ delta: {}, finish_reason: "stop" });
    this.response.end("data: [DONE]\n\n");
  }

  /** Talks until nothing has been taken for a while, and gives the characters that it has said. */
  async sayUntilBlocked(max) {
    const piece = "x".repeat(1 << 14);
    for (let said = piece.length; said < max; said += piece.length) {
      if (this.say(piece)) continue;
      if (!(await Promise.race([once(this.response, "drain"), setTimeout(1000, false)]))) return said;
    }
    throw new Error("the vendor was never slowed");
  }
}

/** A vendor of OpenAI's wire that lasts as long as the test. `next` gives its next request. */
export async function startVendor(t) {
  const server = createServer();
  const requests = on(server, "request");
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const provider = { type: "openai", base_url: url, api_key: KEY, default_model: "m", max_retries: 0 };
  return {
    url,
    provider,
    config: { providers: { vendor: provider } },
    async next() {
      const [request, response] = (await requests.next()).value;
      const exchange = new Exchange(request, response);
      exchange.body = await text(request);
      return exchange;
    },
  };
}

export const programPath = (name) => fileURLToPath(new URL(`programs/${name}`, import.meta.url));

/** Runs a file of programs/ with a configuration. `line` gives the next that it prints. */
export function startProgram(t, name, config, ...args) {
  const env = { ...process.env, CONFIG: JSON.stringify(config) };
  const child = spawn(process.execPath, [programPath(name), ...args], { env, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return { child, line: async () => (await lines.next()).value, exit: once(child, "exit") };
}

/** Collects garbage until this has happened. */
export async function collectingUntil(event) {
  const collector = setInterval(gc, 20);
  await event.finally(() => clearInterval(collector));
}
