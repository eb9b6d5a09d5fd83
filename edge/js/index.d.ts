// Names are those of tolmach's configuration and of `tolmach chat --events`.

/** Makes a provider. It costs nothing: the first call compiles the adapter, and each call gets a fresh instance. */
export function createProvider(settings?: Settings): Provider;

/** Each setting wins over the one that was built in. The grant can't be changed here. */
export interface Settings {
  /** The vendor's key. The adapter never sees it. */
  api_key?: string;
  base_url?: string;
  /** The model for requests that name none. */
  default_model?: string;
  /** The adapter's own settings. */
  options?: Record<string, unknown>;
  /** In seconds: 300, 60, 30 and 3600 by default. */
  timeouts?: { first_token?: number; idle?: number; read?: number; total?: number };
  /** Sends the requests that the grant allows, with the key in them. It must honour `redirect` and `signal`. */
  fetch?: Fetch;
}

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface Provider {
  /**
   * Streams an answer, whose last event is `done`. A failure, such as a stream that was cut, throws a
   * {@link TolmachError}. An abort throws the signal's reason; it closes the vendor's connection, as leaving the loop does.
   */
  generate(request: Request, options?: CallOptions): AsyncGenerator<Event, void>;
  /** The vendor's models. */
  models(options?: CallOptions): Promise<Model[]>;
}

export interface CallOptions {
  signal?: AbortSignal;
}

/** What is left out is not sent, so the vendor's default applies. An unknown field is an error. */
export interface Request {
  model?: string;
  messages?: (Message | { role: Role; content: string })[];
  /** Text to continue with no chat template, in place of messages. */
  raw_prompt?: string;
  /** Text that is to follow what the model writes after the raw prompt. */
  suffix?: string;
  /** The start of the answer. The events hold only what follows it. */
  prefill?: string;
  tools?: Tool[];
  tool_choice?: "auto" | "none" | "required" | { name: string } | { custom: Custom };
  parallel_tool_calls?: boolean;
  /** Reasoning counts toward it. */
  max_output_tokens?: number;
  temperature?: number;
  top_p?: number;
  top_k?: number;
  min_p?: number;
  presence_penalty?: number;
  frequency_penalty?: number;
  repetition_penalty?: number;
  /** By tokens' ids. */
  logit_bias?: Record<string, number>;
  /** Asks for the log probability of each token, and of this many of the likeliest in its place. */
  logprobs?: number;
  stop?: string[];
  seed?: number;
  response_format?:
    | "json_object"
    | { json_schema: { name: string; description?: string; schema: object; strict?: boolean } }
    | { custom: Custom };
  /** `none`, `minimal`, `low`, `medium`, `high`, `xhigh`, `max`, or a vendor's own word. */
  reasoning_effort?: string;
  reasoning_budget?: number;
  /** Whether to ask the vendor for a stream, which is the default. There are events either way. */
  stream?: boolean;
  /** Fields for the vendor's request, under the provider's type. */
  extra?: Extra;
}

export type Extra = Record<string, unknown>;

/** Something of one vendor's. */
export interface Custom {
  kind: string;
  data: unknown;
}

/** Asks the vendor to cache the prompt up to here. */
export interface CacheHint {
  ttl_seconds?: number;
}

/** A function, whose `parameters` are a JSON Schema, or a vendor's own kind of tool. */
export type Tool = ({ name: string; description?: string; parameters: object; strict?: boolean } | { custom: Custom }) & {
  cache?: CacheHint;
  extra?: Extra;
};

/** Tool results come in `user` messages. */
export type Role = "system" | "user" | "assistant";

export interface Message {
  role: Role;
  parts: Part[];
  extra?: Extra;
}

export interface Part {
  body: OneOf<{
    text: string;
    media: Media;
    reasoning: string;
    tool_call: ToolCall;
    tool_result: ToolResult;
    custom: Custom;
  }>;
  citations?: Citation[];
  replay?: Replay;
  cache?: CacheHint;
  extra?: Extra;
}

/** An object with exactly one of these fields. */
export type OneOf<T> = { [K in keyof T]: Pick<T, K> & { [Other in Exclude<keyof T, K>]?: never } }[keyof T];

export interface Media {
  media_type: string;
  /** `bytes` are in Base64. */
  source: OneOf<{ bytes: string; url: string; custom: Custom }>;
  name?: string;
  extra?: Extra;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them: usually a JSON object, but possibly broken. */
  arguments: string;
}

export interface ToolResult {
  call_id: string;
  name: string;
  output: OneOf<{ text: string; media: Media; custom: Custom }>[];
  is_error: boolean;
}

export interface Citation {
  url?: string | null;
  title?: string | null;
  quote?: string | null;
  /** What it supports of its part's text, if not all. It counts code points, as `[...text]` does, up to before `end`. */
  span?: { start: number; end: number };
  extra?: Extra;
}

export interface Logprob {
  token: string;
  logprob: number;
  bytes: number[] | null;
  top_logprobs: Omit<Logprob, "top_logprobs">[];
}

/** What the vendor wants back with a part, such as a signature. It is sent only to its issuer. */
export interface Replay {
  issuer: string;
  data: string;
}

/** Blocks are numbered from 0 as they start, and several may be open at once. */
export type Event =
  | { type: "started"; provider: string; model: string | null; id: string | null; extra?: Extra }
  | { type: "accepted"; job_id: string }
  | { type: "progress"; fraction: number | null; message: string | null }
  | { type: "block_start"; index: number; kind: BlockKind }
  | { type: "text" | "reasoning" | "arguments"; index: number; text: string }
  | { type: "bytes"; index: number; bytes: string }
  | { type: "block_end"; index: number; citations?: Citation[]; replay?: Replay; extra?: Extra }
  | ({ type: "usage" } & Usage)
  | { type: "logprobs"; tokens: Logprob[] }
  | { type: "extra"; of: "accepted" | "progress" | "usage"; extra: Extra }
  | { type: "warning"; code: string; message: string }
  | ({ type: "custom" } & Custom)
  | Done;

export type BlockKind =
  | "text"
  | "reasoning"
  | OneOf<{ tool_call: { id: string; name: string }; media: { media_type: string; url: string | null }; custom: Custom }>;

export interface Done {
  type: "done";
  /** The whole answer with its tool calls, to be added to the conversation as it is. */
  message: Message;
  finish: {
    reason: "stop" | "length" | "tool-calls" | "content-filter" | "paused" | "other";
    vendor: string | null;
    stop_sequence?: string;
    extra?: Extra;
  };
  usage: Usage;
}

/** The totals so far. `null` is unknown, not 0. */
export interface Usage {
  input_tokens: number | null;
  output_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  cache_write_1h_tokens?: number;
  audio_input_tokens?: number;
  reasoning_tokens: number | null;
  audio_seconds: number | null;
  cost_usd: number | null;
}

export interface Model {
  id: string;
  name: string | null;
  context_tokens: number | null;
  max_output_tokens: number | null;
  capabilities: string[] | null;
  extra?: Extra;
}

export type ErrorCode =
  | "unavailable"
  | "timeout"
  | "bad-response"
  | "rate-limit"
  | "auth"
  | "quota"
  | "model-not-found"
  | "context-length"
  | "unsupported"
  | "invalid-request"
  | "content-filter"
  | "invalid-config"
  | "denied"
  | "adapter-crashed"
  | "contract-violation";

export interface ErrorDetails {
  code: ErrorCode;
  message: string;
  http_status?: number;
  vendor_code?: string;
  request_id?: string;
  retry_after_ms?: number;
  extra?: Extra;
}

/** A failed call. It never holds a key or a raw body. */
export class TolmachError extends Error {
  constructor(details: ErrorDetails, options?: ErrorOptions);
}
export interface TolmachError extends ErrorDetails {}
