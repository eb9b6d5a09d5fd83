// The addon, which is built from ../src. JSON crosses as text.

/** Values that are still to come. */
export interface Pending<T> {
  /** The next value, `null` at the end, or `undefined` until the event loop is woken with this id. */
  poll(eventLoop: EventLoop, id: number): T | null | undefined;
  close(): void;
}

export interface EventLoop {
  readonly brand?: never;
}

/** JSON, and the bytes that its placeholders stand for. */
export interface Packed {
  json: string;
  attachments?: Uint8Array[];
}

export interface HostSettings {
  path?: string;
  json?: string;
  variables: Record<string, string>;
  compileProgram: string;
  compileArguments: string[];
  lazy: boolean;
}

export interface Host {
  provider(): Provider;
  providerNames(): string[];
  examineUpload(component: Uint8Array): Pending<string>;
  loadUpload(component: Uint8Array, approval: string): Pending<Upload>;
}

export interface Upload {
  form(): string;
  readForm(posted: string): Pending<string>;
  check(settings: string): Pending<string>;
  provider(name: string, settings: string, hasKey: boolean): { provider: Pending<Provider>; keyRequests?: Pending<KeyRequest> };
  remove(): void;
}

export interface KeyRequest {
  give(key: string): void;
  refuse(why: string): void;
}

interface CallOptions {
  timeoutSeconds?: number | undefined;
  session?: string | undefined;
}

export interface Provider {
  call(job: string, request: Packed, options: CallOptions): Call;
  models(options: CallOptions): Pending<string>;
  countTokens(request: Packed, options: CallOptions): Pending<string>;
  request(method: string, url: string, headers: [string, string][], body: string | Uint8Array): Pending<Response>;
}

export interface Call {
  batches(): Pending<Packed>;
  answer(): Pending<Packed>;
  cancel(): void;
}

export interface Response {
  status: number;
  headers: [string, string][];
  first: Uint8Array<ArrayBuffer>;
  rest?: Pending<Uint8Array>;
}

interface Addon {
  BASE_URL: string;
  PLACEHOLDER: string;
  EventLoop: new (wake: (id: number) => void) => EventLoop;
  Host: { open(settings: HostSettings): Pending<Host> };
  approve(review: string, ids: string[] | undefined): string;
  dumpHistory(messages: Packed): string;
  loadHistory(stored: string): Packed;
  flush(): void;
}

export const addonPath: string = require.resolve("./tolmach.node");
export const addon: Addon = require("./tolmach.node");
