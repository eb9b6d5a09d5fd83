import { Call, type CallOptions } from "./call.js";
import { withErrors } from "./error.js";
import { type Fetch, fetchFrom } from "./fetch.js";
import { shareKey } from "./key.js";
import type * as model from "./model.js";
import { addon, type Provider as NativeProvider } from "./native.js";
import { pack } from "./packed.js";
import { result } from "./wait.js";

/** SDKs refuse to start with no key. It matters only if the configuration has `server.keys`. */
const NO_KEY = "unused";

/** The options for OpenAI's or Anthropic's client. */
export interface ClientOptions {
  baseURL: string;
  apiKey: string;
  fetch: Fetch;
}

/** The options for Google's client. */
export interface GoogleOptions {
  apiKey: string;
  vertexai: false;
  httpOptions: { baseUrl: string; fetch: Fetch };
}

/** Something that does jobs: a whole host, or one user's provider. */
export class Provider {
  readonly #provider: NativeProvider;

  /** @internal */
  constructor(provider: NativeProvider) {
    this.#provider = provider;
  }

  /** Leads into the server's own service, with no socket. Of a URL, only the path and the query count. */
  readonly fetch: Fetch = (input, init) => fetchFrom(this.#provider, input, init);

  /** For `new OpenAI(…)`, and the AI SDK's `createOpenAI(…)`. */
  openai(apiKey: string = NO_KEY): ClientOptions {
    return { baseURL: `${addon.BASE_URL}/v1`, apiKey, fetch: this.fetch };
  }

  /** For `new Anthropic(…)`, and the AI SDK's `createAnthropic(…)`. */
  anthropic(apiKey: string = NO_KEY): ClientOptions {
    return { ...this.openai(apiKey), baseURL: addon.BASE_URL };
  }

  /** For `new GoogleGenAI(…)`. */
  google(apiKey: string = NO_KEY): GoogleOptions {
    return { apiKey, vertexai: false, httpOptions: { baseUrl: addon.BASE_URL, fetch: this.fetch } };
  }

  /** Chat and text completion. */
  generate(request: model.Request, options?: CallOptions): Call {
    return this.#call("text", request, options);
  }

  /** Text to speech. The sound comes as `bytes` events, and is the answer's `media`. */
  speak(request: model.SpeechRequest, options?: CallOptions): Call {
    return this.#call("speech", request, options);
  }

  /** Speech to text. The answer has a `text` and a `transcript`. */
  transcribe(request: model.TranscriptionRequest, options?: CallOptions): Call {
    return this.#call("transcription", request, options);
  }

  /** Pictures from a prompt. They are the answer's `media`. */
  image(request: model.ImageRequest, options?: CallOptions): Call {
    return this.#call("image", request, options);
  }

  /** Vectors for texts. They are the answer's `embeddings`. */
  embed(request: model.EmbeddingRequest, options?: CallOptions): Call {
    return this.#call("embedding", request, options);
  }

  /** Orders documents by how well each answers a query. The answer has a `ranking`. */
  rerank(request: model.RerankRequest, options?: CallOptions): Call {
    return this.#call("rerank", request, options);
  }

  /** The models on offer. */
  async models(options: CallOptions = {}): Promise<model.Model[]> {
    options.signal?.throwIfAborted();
    const listing = shareKey(this.#provider, this.#provider.models(options));
    return JSON.parse(await result(listing, options.signal));
  }

  /** The size of a prompt. */
  async countTokens(request: model.Request, options: CallOptions = {}): Promise<model.TokenCount> {
    options.signal?.throwIfAborted();
    const counting = shareKey(this.#provider, this.#provider.countTokens(pack(request), options));
    return JSON.parse(await result(counting, options.signal));
  }

  #call(job: model.JobKind, request: unknown, options: CallOptions = {}): Call {
    const start = () => withErrors(() => this.#provider.call(job, pack(request), options));
    return shareKey(this.#provider, new Call(start, options.signal));
  }
}
