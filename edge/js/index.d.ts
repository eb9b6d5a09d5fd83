// Names are those of tolmach's configuration and of `tolmach chat --events`.

import type * as model from "./model.js";

export type * from "./model.js";

/** Makes a provider. It costs nothing: the first call loads the adapters, and each attempt gets a fresh instance. */
export function createProvider(settings?: Settings): Provider;

/** Makes a `fetch` handler that serves what `tolmach serve` does. It serves nobody until it has a client key. */
export function createHandler(settings?: Settings): Handler;

/** The same handler as a Worker, or for `deno serve`. Its settings are the `TOLMACH_` variables. */
declare const worker: { fetch(request: globalThis.Request, env?: Variables): Promise<Response> };
export default worker;

export type Handler = (request: globalThis.Request) => Promise<Response>;

/** Calls with the same settings share what is remembered, such as breakers and vendors' waits. */
export interface Settings extends ProviderSettings {
  /** Each provider's own, by name. Only a build with one provider takes them at the top. */
  providers?: Record<string, ProviderSettings>;
  /** What a handler's clients must send as their key. */
  client_key?: string;
  /** Has a handler serve everyone, for when something in front checks the clients. */
  no_client_key?: boolean;
  /** The `TOLMACH_` variables among these give the settings that are left out. */
  env?: Variables;
  /** Sends the requests that a grant allows, with the key in them. It must honour `redirect` and `signal`. */
  fetch?: Fetch;
}

/** Each setting wins over the one that was built in. The grant can't be changed here. */
export interface ProviderSettings {
  /** The vendor's key. The adapter never sees it. */
  api_key?: string;
  base_url?: string;
  /** The model for requests that name none. */
  default_model?: string;
  /** They may be secrets, so they are not built in. The adapter never sees them. */
  fixed_headers?: Record<string, string>;
  /** The adapter's own settings. */
  options?: Record<string, unknown>;
  /** In seconds: 300, 60, 30 and 3600 by default. */
  timeouts?: { first_token?: number; idle?: number; read?: number; total?: number };
}

export type Variables = Record<string, unknown>;

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/**
 * Each job streams events, of which the last is `done`. A failure, such as a stream that was cut, throws a
 * {@link TolmachError}. An abort throws the signal's reason; it closes the vendor's connection, as leaving the loop does.
 */
export interface Provider {
  generate(request: model.Request, options?: CallOptions): Events;
  speak(request: model.SpeechRequest, options?: CallOptions): Events;
  transcribe(request: model.TranscriptionRequest, options?: CallOptions): Events;
  image(request: model.ImageRequest, options?: CallOptions): Events;
  embed(request: model.EmbeddingRequest, options?: CallOptions): Events;
  rerank(request: model.RerankRequest, options?: CallOptions): Events;
  models(options?: CallOptions): Promise<model.Model[]>;
  /** The vendor's own count, or `unsupported`. */
  countTokens(request: model.Request, options?: CallOptions): Promise<model.TokenCount>;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Calls with the same session go to the same provider of a route, which keeps its prompt cache warm. */
  session?: string;
}

export type Events = AsyncGenerator<Event, void>;

export type Event = Exclude<model.Event, model.DoneEvent | model.ErrorEvent> | Done;

export interface Done extends model.DoneEvent {
  /** The whole answer with its tool calls, to be added to the conversation as it is. */
  message: model.Message;
  usage: model.Usage;
}

export type Extra = Record<string, unknown>;

/** An object with exactly one of these fields. */
export type OneOf<T> = { [K in keyof T]: Pick<T, K> & { [Other in Exclude<keyof T, K>]?: never } }[keyof T];

/** A failed call. It never holds a key or a raw body. */
export class TolmachError extends Error {
  constructor(details: Pick<model.ErrorDetails, "code" | "message"> & Partial<model.ErrorDetails>, options?: ErrorOptions);
}
export interface TolmachError extends model.ErrorDetails {}
