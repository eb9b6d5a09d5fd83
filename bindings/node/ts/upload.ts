// An application's path for its users' adapters.

import { withErrors } from "./error.js";
import { type Key, supplyKey } from "./key.js";
import type { Approval, Checked, FieldProblem, Form, Review, Settings } from "./model.js";
import { addon, type Upload as NativeUpload } from "./native.js";
import { pack } from "./packed.js";
import { Provider } from "./provider.js";
import { result } from "./wait.js";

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
    const { provider: making, keyRequests } = this.#upload.provider(name, pack(settings).json, key !== undefined);
    const provider = await result(making);
    if (keyRequests && key !== undefined) supplyKey(provider, key, keyRequests);
    return new Provider(provider);
  }

  /** Ends its providers' calls, running and later ones, as `provider-not-found`. */
  remove(): void {
    this.#upload.remove();
  }
}
