// A chat in which each user brings their own adapter: node server.js [--port 3000] [--private-origin URL]...

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { AddressInfo } from "node:net" */
/** @import { View } from "./session.js" */

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { pipeline } from "node:stream/promises";
import { parseArgs } from "node:util";

import { Host, TolmachError } from "tolmach";

import { checkOrigin, readBytes, readForm, Refusal } from "./http.js";
import { Session } from "./session.js";
import { endSession, findSession, startSession } from "./users.js";

const MAX_COMPONENT_BYTES = 32 << 20;
const MAX_UPLOADS_AT_ONCE = 4;
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-content-type-options": "nosniff",
};

const { values: options } = parseArgs({
  options: {
    port: { type: "string", default: "3000" },
    "private-origin": { type: "string", multiple: true, default: [] },
  },
});

// The host has no provider and no key of its own. It says only what no user can widen.
const host = await Host.load({
  uploads: { private_origins: options["private-origin"], limits: { memory_mib: 256, concurrency: 4 } },
});
let uploading = 0;

/** @typedef {(request: IncomingMessage, response: ServerResponse) => Promise<void>} Handler */

/** @type {Record<string, Handler>} */
const routes = {
  "GET /": file("index.html", "text/html"),
  "GET /page.js": file("page.js", "text/javascript"),
  "GET /views.js": file("views.js", "text/javascript"),
  "GET /style.css": file("style.css", "text/css"),

  "GET /adapter": async (request, response) => send(response, findSession(request)?.view() ?? null),

  "PUT /adapter": async (request, response) => {
    try {
      if (++uploading > MAX_UPLOADS_AT_ONCE) throw new Refusal(503, "Too many uploads are under way. Try again.");
      const session = await Session.examine(host, await readBytes(request, MAX_COMPONENT_BYTES));
      startSession(request, response, session);
      send(response, session.view());
    } finally {
      uploading--;
    }
  },

  "DELETE /adapter": async (request, response) => {
    endSession(request);
    send(response, null);
  },

  "PUT /approval": async (request, response) => {
    const session = sessionOf(request);
    await session.approve((await readForm(request)).getAll("id"));
    send(response, session.view());
  },

  "PUT /settings": async (request, response) => {
    const session = sessionOf(request);
    const { key = "", ...fields } = Object.fromEntries(await readForm(request));
    await session.configure(fields, key);
    send(response, session.view());
  },

  "POST /chat": async (request, response) => {
    const session = sessionOf(request);
    const question = (await readForm(request)).get("question") ?? "";
    const closed = new AbortController();
    response.once("close", () => closed.abort());
    response.setHeader("content-type", "application/jsonl");
    await pipeline(lines(session.ask(question, closed.signal)), response);
  },
};

const server = createServer(async (request, response) => {
  try {
    response.setHeaders(new Map(Object.entries(HEADERS)));
    checkOrigin(request);
    const handle = routes[`${request.method} ${request.url}`];
    if (!handle) throw new Refusal(404, "There is no such page.");
    await handle(request, response);
  } catch (error) {
    if (response.headersSent || response.destroyed) return;
    response.statusCode = error instanceof Refusal ? error.status : error instanceof TolmachError ? 422 : 500;
    send(response, { error: explain(error) });
  }
});
server.listen(Number(options.port), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`);
});

/** @type {(name: string, type: string) => Handler} */
function file(name, type) {
  return async (_, response) => {
    const content = await readFile(new URL(`public/${name}`, import.meta.url));
    response.setHeader("content-type", `${type}; charset=utf-8`).end(content);
  };
}

/** @type {(request: IncomingMessage) => Session} */
function sessionOf(request) {
  const session = findSession(request);
  if (!session) throw new Refusal(409, "Upload an adapter first.");
  return session;
}

/** @type {(response: ServerResponse, body: View | null | { error: string }) => void} */
function send(response, body) {
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
}

/** One line of JSON for each piece, and then one for a failure. @param {AsyncIterable<string>} pieces */
async function* lines(pieces) {
  try {
    for await (const text of pieces) yield `${JSON.stringify({ text })}\n`;
  } catch (error) {
    yield `${JSON.stringify({ error: explain(error) })}\n`;
  }
}

/** An error of tolmach's never holds a key. Any other may hold anything. @param {unknown} error */
function explain(error) {
  if (error instanceof TolmachError) return `${error.message} (${error.code})`;
  if (error instanceof Refusal) return error.message;
  if (!(error instanceof Error && error.name === "AbortError")) console.error(error);
  return "The application failed.";
}
