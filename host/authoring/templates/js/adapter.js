// A tolmach adapter. It calls its vendor with plain `fetch`; the host adds the key and enforces the deadlines.

/** @import { Config, Description, Problem } from "tolmach:adapter/base@0.1.0" */
/** @import { Event, Failure, FinishReason } from "tolmach:adapter/events@0.1.0" */
/** @import { TextRequest } from "tolmach:adapter/requests@0.1.0" */

/** @type {Record<number, "auth" | "quota" | "model-not-found" | "rate-limit">} */
const CODES = { 401: "auth", 402: "quota", 403: "auth", 404: "model-not-found", 429: "rate-limit" };
/** @type {Record<string, FinishReason>} */
const REASONS = { stop: "stop", length: "length", content_filter: "content-filter" };

/** The JSON Schema of the provider's `options`. The host refuses a provider that lacks one of `required`. */
const OPTIONS = {
  type: "object",
  properties: { user: { type: "string", title: "The end user's id, for the vendor's records" } },
  required: [],
  additionalProperties: false,
};

export const base = {
  /** @returns {Description} */
  describe: () => ({
    kind: "__NAME__",
    version: "0.1.0",
    jobs: ["text"],
    capabilities: ["streaming"],
    asks: {
      baseUrl: "https://api.__NAME__.example/v1",
      routes: [["text", ["POST /chat/completions"]]],
      auth: { scheme: "bearer" },
      headers: [],
      files: [],
      limits: [],
      extra: [],
    },
    extra: [
      ["tolmach/options-schema", JSON.stringify(OPTIONS)],
      ["tolmach/default-models", JSON.stringify({ text: "__NAME__-large" })],
    ],
  }),

  /** @type {(config: Config) => Problem[]} */
  validateConfig: (config) =>
    Object.entries(JSON.parse(config.options))
      .filter(([name, value]) => name !== "user" || typeof value !== "string")
      .map(([name]) => ({ setting: `options.${name}`, message: "the only option is `user`, which is a text" })),
};

class Answer {
  /** @type {ReadableStreamDefaultReader<Uint8Array> | undefined} */
  reader;
  utf8 = new TextDecoder();
  unfinishedLine = "";
  /** @type {string | undefined} */
  finish;

  /**
   * @param {Config} config
   * @param {TextRequest} request
   */
  constructor(config, request) {
    this.config = config;
    this.request = request;
  }

  /** Gives the events of all that has arrived. An `await` for each event would take several times the fuel. */
  async next() {
    /** @type {Event[]} */
    const out = [];
    try {
      while (out.length === 0) {
        if (this.reader) this.receive((await this.reader.read()).value, out);
        else await this.send(out);
      }
    } catch (error) {
      console.error(String(error), error instanceof Error ? error.stack : "");
      // The engine's own errors, such as endless recursion, are a crash and no fault of the vendor's.
      if (error instanceof Error && error.name === "InternalError") throw error;
      out.push(failure(error instanceof SyntaxError ? "bad-response" : "unavailable", String(error)));
    }
    return out;
  }

  /** @param {Event[]} out */
  async send(out) {
    const { config, request } = this;
    if (request.reasoningEffort !== undefined || request.reasoningBudget !== undefined) {
      out.push({ tag: "warning", val: { code: "ignored-setting", message: "this vendor has no reasoning settings" } });
    }
    const response = await fetch(`${config.baseUrl}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body(config, request)),
    });
    if (!response.ok || !response.body) return out.push(await refusal(response));
    this.reader = response.body.getReader();
    out.push({ tag: "started", val: { extra: [] } }, { tag: "block-start", val: { index: 0, kind: { tag: "text" } } });
  }

  /** @type {(bytes: Uint8Array | undefined, out: Event[]) => unknown} */
  receive(bytes, out) {
    if (!bytes) return this.end(out);
    const lines = this.utf8.decode(bytes, { stream: true }).split("\n");
    lines[0] = this.unfinishedLine + lines[0];
    this.unfinishedLine = lines.pop() ?? "";
    for (const line of lines) {
      if (!line.startsWith("data:")) continue;
      if (line.slice(5).trim() === "[DONE]") return this.end(out);
      const { choices, usage, error } = JSON.parse(line.slice(5));
      if (error) return out.push(failure("unavailable", String(error.message ?? "the vendor failed")));
      const text = choices?.[0]?.delta?.content;
      if (text) out.push({ tag: "text-delta", val: { index: 0, text } });
      this.finish = choices?.[0]?.finish_reason ?? this.finish;
      if (usage) {
        const [inputTokens, outputTokens] = [usage.prompt_tokens, usage.completion_tokens].map(count);
        out.push({ tag: "usage", val: { inputTokens, outputTokens, extra: [] } });
      }
    }
  }

  /** @param {Event[]} out */
  end(out) {
    // A body that ends before the vendor has finished is an error, never a short answer.
    if (!this.finish) return out.push(failure("bad-response", "the answer ended before the vendor had finished"));
    out.push({ tag: "block-end", val: { index: 0, citations: [], extra: [] } });
    out.push({ tag: "done", val: { reason: REASONS[this.finish] ?? "other", vendor: this.finish, extra: [] } });
  }
}

export const text = {
  Answer,
  /** @type {(config: Config, request: TextRequest) => Answer} */
  generate: (config, request) => new Answer(config, request),
};

/** @type {(config: Config, request: TextRequest) => object} */
function body(config, request) {
  const messages = request.messages.map(({ role, parts }) => ({
    role,
    content: parts.flatMap(({ body }) => (body.tag === "text" ? [body.val] : [])).join("\n"),
  }));
  return {
    model: request.model,
    messages,
    user: JSON.parse(config.options).user,
    max_tokens: request.maxOutputTokens,
    temperature: request.temperature,
    top_p: request.topP,
    stop: request.stop.length > 0 ? request.stop : undefined,
    seed: request.seed === undefined ? undefined : Number(request.seed),
    stream: true,
    stream_options: { include_usage: true },
    ...JSON.parse(new Map(request.extra).get(config.providerType) ?? "{}"),
  };
}

/** @type {(response: Response) => Promise<Event>} */
async function refusal(response) {
  const code = CODES[response.status] ?? (response.status < 500 ? "invalid-request" : "unavailable");
  const said = await response.json().catch(() => undefined);
  return failure(code, String(said?.error?.message ?? `the vendor answered ${response.status}`));
}

/** @type {(tokens: unknown) => bigint | undefined} */
const count = (tokens) => (typeof tokens === "number" ? BigInt(tokens) : undefined);

/** @type {(tag: Exclude<Failure["code"]["tag"], "custom">, message: string) => Event} */
const failure = (tag, message) => ({ tag: "error", val: { code: { tag }, message, extra: [] } });
