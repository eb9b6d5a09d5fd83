// An application's path for its users' adapters.

import { withErrors } from "./error.js";
import type { Approval, Checked, FieldProblem, Form, Review, Settings } from "./model.js";
import { addon, type KeyRequest, type Upload as NativeUpload, type Pending } from "./native.js";
import { pack } from "./packed.js";
import { Provider } from "./provider.js";
import { nextInBackground, result } from "./wait.js";

/** A vendor's key, or a function that is asked for it at each call. The adapter never sees it. */
export type Key = string | (() => string | Promise<string>);

/** Approves these permissions of a review, by their ids, or else those that have no warning. Store the result as JSON. */
export function approve(review: Review, ids?: Iterable<string>): Approval {
  return JSON.parse(withErrors(() => addon.approve(pack(review).json, ids && [...ids])));
}

/** An approved adapter that is ready for use. */
export class Upload {
  readonly #upload: NativeUpload;
  /** What to ask its user for. */
  readonly form: Form;

  /** @internal */
  constructor(upload: NativeUpload) {
    this.#upload = upload;
    this.form = JSON.parse(withErrors(() => upload.form()));
  }

  /** Reads a posted form, such as a `URLSearchParams`: the settings to store, and the problems field by field. */
  async readForm(posted: Record<string, string> | Iterable<readonly [string, string]>): Promise<Checked> {
    const fields = Symbol.iterator in posted ? Object.fromEntries(posted) : posted;
    return JSON.parse(await result(this.#upload.readForm(pack(fields).json)));
  }

  /** What is wrong with some settings, field by field. */
  async check(settings: Settings): Promise<FieldProblem[]> {
    return JSON.parse(await result(this.#upload.check(pack(settings).json)));
  }

  /** A provider for one user. */
  async provider(name: string, settings: Settings, key?: Key): Promise<Provider> {
    const { provider, keyRequests } = this.#upload.provider(name, pack(settings).json, key !== undefined);
    if (keyRequests && key !== undefined) void answerAll(keyRequests, key);
    return new Provider(await result(provider));
  }

  /** Ends its providers' calls, running and later ones, as `provider-not-found`. */
  remove(): void {
    this.#upload.remove();
  }
}

async function answerAll(requests: Pending<KeyRequest>, key: Key): Promise<void> {
  for (let request; (request = await nextInBackground(requests)); ) void answer(request, key);
}

async function answer(request: KeyRequest, key: Key): Promise<void> {
  try {
    const text = typeof key === "function" ? await key() : key;
    if (typeof text === "string") request.give(text);
    else request.refuse(`a key is a string, not ${text === null ? "null" : typeof text}`);
  } catch (error) {
    // Its message may tell of the application's store, and a call's error is shown to users.
    request.refuse(`the function for the key threw ${error instanceof Error ? `a ${error.name}` : "an error"}`);
    process.emitWarning(error instanceof Error ? error : "the function for a key threw");
  }
}
