// A tolmach adapter. The host adds the key and enforces the deadlines.

import { post } from "./http.js";

/** @import { Config, Description, Problem } from "tolmach:adapter/base@0.1.0" */
/** @import { Event, Failure, FinishReason } from "tolmach:adapter/events@0.1.0" */
/** @import { TextRequest } from "tolmach:adapter/requests@0.1.0" */

/** @type {Record<number, "auth" | "quota" | "model-not-found" | "rate-limit">} */
const CODES = { 401: "auth", 402: "quota", 403: "auth", 404: "model-not-found", 429: "rate-limit" };
/** @type {Record<string, FinishReason>} */
const REASONS = { stop: "stop", length: "length", content_filter: "content-filter" };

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
    extra: [],
  }),

  /** @type {(config: Config) => Problem[]} */
  validateConfig: (config) =>
    Object.entries(JSON.parse(config.options))
      .filter(([name, value]) => name !== "user" || typeof value !== "string")
      .map(([name]) => ({ setting: `options.${name}`, message: "the only option is `user`, which is a text" })),
};

class Answer {
  /** @param {Generator<Event>} events */
  constructor(events) {
    this.events = events;
  }

  /** @returns {Event[]} */
  next() {
    try {
      return [this.events.next().value];
    } catch (error) {
      return [failure(error instanceof SyntaxError ? "bad-response" : "unavailable", String(error))];
    }
  }
}

export const text = {
  Answer,
  /** @type {(config: Config, request: TextRequest) => Answer} */
  generate: (config, request) => new Answer(chat(config, request)),
};

/** @type {(config: Config, request: TextRequest) => Generator<Event>} */
function* chat(config, request) {
  if (request.reasoningEffort !== undefined || request.reasoningBudget !== undefined) {
    yield { tag: "warning", val: { code: "ignored-setting", message: "this vendor has no reasoning settings" } };
  }
  const reply = post(`${config.baseUrl}/chat/completions`, "application/json", JSON.stringify(body(config, request)));
  if (reply.status !== 200) return yield refusal(reply.status, [...reply.pieces()].join(""));

  yield { tag: "started", val: { extra: [] } };
  yield { tag: "block-start", val: { index: 0, kind: { tag: "text" } } };
  /** @type {string | undefined} */
  let finish;
  for (const line of reply.lines()) {
    if (!line.startsWith("data:")) continue;
    if (line.slice(5).trim() === "[DONE]") break;
    const { choices, usage, error } = JSON.parse(line.slice(5));
    if (error) return yield failure("unavailable", String(error.message));
    const text = choices?.[0]?.delta?.content;
    if (text) yield { tag: "text-delta", val: { index: 0, text } };
    finish = choices?.[0]?.finish_reason ?? finish;
    if (usage) {
      const [inputTokens, outputTokens] = [usage.prompt_tokens, usage.completion_tokens].map(count);
      yield { tag: "usage", val: { inputTokens, outputTokens, extra: [] } };
    }
  }
  // A body that ends before the vendor has finished is an error, never a short answer.
  if (!finish) return yield failure("bad-response", "the answer ended before the vendor had finished");
  yield { tag: "block-end", val: { index: 0, citations: [], extra: [] } };
  yield { tag: "done", val: { reason: REASONS[finish] ?? "other", vendor: finish, extra: [] } };
}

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

/** @type {(status: number, text: string) => Event} */
function refusal(status, text) {
  const code = CODES[status] ?? (status < 500 ? "invalid-request" : "unavailable");
  try {
    return failure(code, String(JSON.parse(text).error.message));
  } catch {
    return failure(code, `the vendor answered ${status}`);
  }
}

/** @type {(tokens: unknown) => bigint | undefined} */
const count = (tokens) => (typeof tokens === "number" ? BigInt(tokens) : undefined);

/** @type {(tag: Exclude<Failure["code"]["tag"], "custom">, message: string) => Event} */
const failure = (tag, message) => ({ tag: "error", val: { code: { tag }, message, extra: [] } });
