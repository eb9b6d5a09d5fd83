// A vendor on loopback that speaks OpenAI's and Anthropic's wires, a neighbour that must get no key, and a stranger that
// nothing may reach.
//
// A prompt is `SCRIPT ID`. Scenarios run inside the runtime under test, so they steer and watch a call over HTTP.

import { once } from "node:events";
import { createServer } from "node:http";
import { buffer, json, text } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";

import { AWS, FIXED_HEADERS, KEY } from "./scenarios/kit.js";
import { isSigned } from "./signature.js";

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const named = (type, fields) => `event: ${type}\n${data({ type, ...fields })}`;
const chunk = (delta, finish_reason = null) => data({ model: "m", choices: [{ index: 0, delta, finish_reason }] });
const block = (content_block) => named("content_block_start", { index: 0, content_block });
const delta = (delta) => named("content_block_delta", { index: 0, delta });
const start = named("message_start", { message: { id: "msg_1", model: "m", usage: { input_tokens: 7 } } });

const WIRES = {
  "/v1/chat/completions": {
    startText: chunk({ role: "assistant", content: "" }),
    text: (content) => chunk({ content }),
    startCall: chunk({ tool_calls: [{ index: 0, id: "call_1", type: "function", function: { name: "weather" } }] }),
    arguments: (piece) => chunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] }),
    end: (called) =>
      chunk({}, called ? "tool_calls" : "stop") +
      data({ choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } }) +
      "data: [DONE]\n\n",
  },
  "/v1/messages": {
    startText: start + block({ type: "text", text: "" }),
    text: (text) => delta({ type: "text_delta", text }),
    startCall: start + block({ type: "tool_use", id: "call_1", name: "weather", input: {} }),
    arguments: (partial_json) => delta({ type: "input_json_delta", partial_json }),
    end: (called) =>
      named("content_block_stop", { index: 0 }) +
      named("message_delta", { delta: { stop_reason: called ? "tool_use" : "end_turn" }, usage: { output_tokens: 3 } }) +
      named("message_stop"),
  },
};

const SSE = { "content-type": "text/event-stream" };

const SCRIPTS = {
  /** Each word after the first waits to be released, and so does the end. */
  async steps({ response, wire, call }) {
    response.writeHead(200, SSE).write(wire.startText);
    for (const word of ["one ", "två ", "三"]) {
      response.write(wire.text(word));
      await call.released();
    }
    response.end(wire.end());
  },
  async tool({ response, wire }) {
    response.writeHead(200, SSE).write(wire.startCall);
    // Cut inside events and inside a character.
    const bytes = Buffer.from(['{"city":', '"Troms', 'ø"}'].map(wire.arguments).join("") + wire.end(true));
    for (const piece of [bytes.subarray(0, bytes.indexOf("ø") + 1), bytes.subarray(bytes.indexOf("ø") + 1)]) {
      await new Promise((written) => response.write(piece, written));
    }
    response.end();
  },
  async cut({ response, wire, call }) {
    response.writeHead(200, SSE).write(wire.startText + wire.text("one "));
    await call.released();
    response.destroy();
  },
  short: ({ response, wire }) => response.writeHead(200, SSE).end(wire.startText + wire.text("one ")),
  stall: ({ response, wire }) => response.writeHead(200, SSE).write(wire.startText + wire.text("one ")),
  drip: ({ response }) => response.write("word"),
  flood({ response }) {
    const pour = () => response.write("x".repeat(1 << 16), (error) => error || setImmediate(pour));
    pour();
  },
  silent() {},
  async late(exchange) {
    await exchange.call.released();
    SCRIPTS.busy(exchange);
  },
  long: ({ response, wire }) => response.writeHead(200, SSE).end(wire.startText + wire.text("word ").repeat(5000) + wire.end()),
  say: ({ response, wire, call }) => response.writeHead(200, SSE).end(wire.startText + wire.text(call.id) + wire.end()),
  compressed({ response, wire, call }) {
    const encoding = call.id.split("-")[0];
    const compress = { gzip: gzipSync, br: brotliCompressSync, deflate: deflateSync, zstd: zstdCompressSync }[encoding];
    response.writeHead(200, { ...SSE, "content-encoding": encoding }).end(compress(wire.startText + wire.text(KEY) + wire.end()));
  },
  endless({ response, wire }) {
    response.writeHead(200, SSE).write(wire.startText);
    const timer = setInterval(() => response.write(wire.text("word ")), 20);
    response.on("close", () => clearInterval(timer));
  },
  busy({ response }) {
    response.writeHead(429, { "content-type": "application/json", "retry-after": "7", "x-request-id": "req_7" });
    response.end(JSON.stringify({ type: "error", error: { type: "rate_limit_error", message: "Slow down." } }));
  },
  refuse({ response }) {
    const message = `Wrong key: ${KEY.slice(0, 8)}****${KEY.slice(-4)}`;
    response.writeHead(401).end(JSON.stringify({ error: { type: "authentication_error", message } }));
  },
  redirect: ({ response, stranger }) => response.writeHead(307, { location: `${stranger}/chat` }).end(),
  /** Gives the key back in a header and in the body, in two pieces. */
  async look({ request, response }) {
    const heard = request.headers.authorization;
    response.writeHead(200, { "x-heard": heard });
    await new Promise((written) => response.write(`you said ${heard.slice(0, 20)}`, written));
    response.end(heard.slice(20));
  },
};

const mirror = ({ url, headers }, response) => response.end(JSON.stringify({ url, headers }));

class Call {
  arrived = Promise.withResolvers();
  closed = Promise.withResolvers();
  #releases = 0;
  #wake = () => {};

  constructor(id) {
    this.id = id;
  }

  release() {
    this.#releases += 1;
    this.#wake();
  }

  async released() {
    if (this.#releases === 0) await new Promise((wake) => (this.#wake = wake));
    this.#releases -= 1;
  }
}

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  return { server, stop, url: `http://127.0.0.1:${server.address().port}` };
}

export async function startVendor() {
  const calls = new Map();
  const callOf = (id) => calls.get(id) ?? calls.set(id, new Call(id)).get(id);
  const trespasses = [];
  const stranger = await listen((_, response) => response.end());
  stranger.server.on("connection", () => trespasses.push("a connection to the stranger"));

  const neighbour = await listen((request, response) => mirror(request, response.setHeader("access-control-allow-origin", "*")));

  const controls = {
    release: (call) => call.release(),
    arrived: (call) => call.arrived.promise,
    closed: (call) => call.closed.promise,
    trespasses: () => trespasses,
    stranger: () => stranger.url,
    neighbour: () => neighbour.url,
  };

  const vendor = await listen(async (request, response) => {
    const { method, headers } = request;
    const [path] = request.url.split("?");
    response.setHeader("access-control-allow-origin", "*").setHeader("access-control-expose-headers", "*");
    if (method === "OPTIONS") {
      return response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "").end();
    }
    const [, area, action, id] = path.split("/");
    if (area === "control") return response.end(JSON.stringify((await controls[action](callOf(id))) ?? null));

    if (action === "signed") {
      const hasSecrets = headers["x-amz-security-token"] === AWS.token && headers["x-tenant"] === FIXED_HEADERS["x-tenant"];
      return response.end(JSON.stringify({ isSigned: isSigned(request, await buffer(request)), hasSecrets, headers }));
    }

    const key = headers["x-api-key"] ?? headers.authorization?.replace("Bearer ", "");
    if (key !== KEY) return response.writeHead(401).end('{"error":{"message":"No key."}}');
    if (action === "mirror") return mirror(request, response);
    if (path === "/v1/models") return response.end('{"data":[{"id":"m","type":"model"}],"has_more":false}');
    const wire = WIRES[path];
    if (!wire && path !== "/v1/chat") return response.writeHead(404).end(void trespasses.push(path));

    const body = await (wire ? json(request) : text(request));
    const content = wire ? body.messages[0].content : body;
    const [script, name] = (content[0].text ?? content).split(" ");
    const call = callOf(name);
    response.on("close", () => call.closed.resolve({ whole: response.writableEnded }));
    call.arrived.resolve({ body });
    await SCRIPTS[script]({ request, response, wire, call, stranger: stranger.url });
  });
  return { url: vendor.url, neighbour: neighbour.url, stop: () => [vendor, stranger, neighbour].forEach((server) => server.stop()) };
}
