// A `fetch` that leads into the server's own service.

import { isUint8Array } from "node:util/types";

import { onAbort } from "./abort.js";
import { withErrors } from "./error.js";
import { shareKey } from "./key.js";
import { addon, type Pending, type Provider } from "./native.js";
import { next, result } from "./wait.js";

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

interface Sent {
  method: string;
  url: string;
  headers: Headers;
  body: string | Uint8Array;
  signal: AbortSignal | undefined;
}

/** A request's signal follows the program's only while that request lives, and any that it was made from. */
const requests = new WeakMap<AbortSignal, unknown[]>();

export async function fetchFrom(provider: Provider, ...[input, init]: Parameters<Fetch>): Promise<Response> {
  const { method, url, headers, body, signal } = plain(input, init) ?? (await gathered(input, init));
  signal?.throwIfAborted();
  flushAtExit();
  const responding = shareKey(provider, provider.request(method, url, [...headers], body));
  const { first, rest, ...head } = await result(responding, signal);
  if (rest) return new Response(stream(first, shareKey(responding, rest), signal), head);
  return new Response(first.length > 0 && method !== "HEAD" ? first : null, head);
}

/** A request as SDKs make it, which needs no `Request` and no stream to be read. */
function plain(input: string | URL | Request, init: RequestInit = {}): Sent | undefined {
  const body = init.body ?? "";
  const hasUrl = typeof input === "string" || input instanceof URL;
  if (!hasUrl || !(typeof body === "string" || isUint8Array(body))) return undefined;
  return {
    method: init.method?.toUpperCase() ?? "GET",
    url: new URL(input).href,
    headers: init.headers instanceof Headers ? init.headers : new Headers(init.headers),
    body,
    signal: init.signal ?? undefined,
  };
}

async function gathered(...[input, init]: Parameters<Fetch>): Promise<Sent> {
  const request = new Request(input, init);
  const { method, url, headers, signal } = request;
  requests.set(signal, [input, request]);
  const chunks: Uint8Array[] = [];
  await request.body?.pipeTo(new WritableStream({ write: (chunk) => void chunks.push(chunk) }), { signal });
  return { method, url, headers, body: Buffer.concat(chunks), signal };
}

/** It reads nothing ahead, so a slow reader slows the vendor. */
function stream(first: Uint8Array, rest: Pending<Uint8Array>, signal: AbortSignal | undefined): ReadableStream {
  let isOpen = true;
  let forgetSignal: () => void;
  const close = () => {
    isOpen = false;
    rest.close();
    forgetSignal();
  };
  return new ReadableStream(
    {
      start(controller) {
        const abort = () => {
          close();
          controller.error(signal?.reason);
        };
        forgetSignal = onAbort(signal, abort);
        if (signal?.aborted) abort();
        else controller.enqueue(first);
      },
      async pull(controller) {
        try {
          const chunk = await next(rest);
          if (!isOpen) return;
          if (chunk) return controller.enqueue(chunk);
          controller.close();
        } catch (error) {
          controller.error(error);
        }
        close();
      },
      cancel: close,
    },
    { highWaterMark: 0 },
  );
}

let willFlush = false;

/** A `server.store` is written now and then, so the latest usage is only in memory. */
function flushAtExit(): void {
  if (willFlush) return;
  willFlush = true;
  process.once("exit", () => {
    try {
      withErrors(addon.flush);
    } catch (error) {
      console.error(`tolmach: ${(error as Error).message}`);
    }
  });
}
