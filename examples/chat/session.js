// One user's adapter, from its review to its removal. This is all of the application that calls tolmach.
//
// It lives in memory. A real application stores the component, the approval and the settings, and keeps the key in a vault.

/** @import { Approval, FieldProblem, Form, Host, Provider, RequestMessage, Review, Upload } from "tolmach" */

import { approve } from "tolmach";

import { Refusal } from "./http.js";

const MAX_ANSWER_CHARS = 100_000;
const MAX_ANSWER_SECONDS = 300;
const MAX_TURNS = 40;

/**
 * @typedef {{ role: "user" | "assistant", content: string }} Turn
 * @typedef {object} View What the page shows. It never has the key.
 * @property {Review} review
 * @property {string[] | undefined} granted
 * @property {Form | undefined} form
 * @property {Record<string, string>} fields
 * @property {FieldProblem[]} problems
 * @property {boolean} hasKey
 * @property {boolean} isReady
 * @property {Turn[]} turns
 */

export class Session {
  #host;
  #component;
  #review;
  /** @type {Approval | undefined} */
  #approval;
  /** @type {Upload | undefined} */
  #upload;
  /** @type {Record<string, string>} */
  #fields = {};
  /** @type {FieldProblem[]} */
  #problems = [];
  #key = "";
  /** @type {Provider | undefined} */
  #provider;
  /** @type {Turn[]} */
  #turns = [];

  /**
   * @param {Host} host
   * @param {Uint8Array} component
   * @param {Review} review
   */
  constructor(host, component, review) {
    this.#host = host;
    this.#component = component;
    this.#review = review;
  }

  /** @type {(host: Host, component: Uint8Array) => Promise<Session>} */
  static async examine(host, component) {
    return new Session(host, component, await host.examineUpload(component));
  }

  /** @param {string[]} ids The permissions that the user ticked. */
  async approve(ids) {
    const approval = approve(this.#review, ids);
    const upload = await this.#host.loadUpload(this.#component, approval);
    // What was approved before ends now, in mid-answer too.
    this.remove();
    this.#approval = approval;
    this.#upload = upload;
    this.#problems = [];
  }

  /**
   * @param {Record<string, string>} fields
   * @param {string} key Empty to keep the one that is stored.
   */
  async configure(fields, key) {
    const upload = this.#upload;
    if (!upload) throw new Refusal(409, "Approve the adapter first.");
    const { settings, problems } = await upload.readForm(fields);
    this.#key = key.trim() || this.#key;
    if (upload.form.needs_key && !this.#key) problems.push({ field: "key", message: "this is required" });
    this.#fields = fields;
    this.#problems = problems;
    const currentKey = upload.form.needs_key ? () => this.#key : undefined;
    this.#provider = problems.length > 0 ? undefined : await upload.provider("your adapter", settings, currentKey);
  }

  /**
   * The pieces of the answer. The conversation keeps only an exchange that was finished.
   *
   * @param {string} question
   * @param {AbortSignal} signal
   * @returns {AsyncGenerator<string>}
   */
  async *ask(question, signal) {
    if (!this.#provider) throw new Refusal(409, "Save the adapter's settings first.");
    /** @type {Turn} */
    const asked = { role: "user", content: question };
    /** @type {RequestMessage[]} */
    const messages = [...this.#turns, asked];
    let content = "";
    for await (const event of this.#provider.generate({ messages }, { signal, timeoutSeconds: MAX_ANSWER_SECONDS })) {
      if (event.type !== "text") continue;
      content += event.text;
      if (content.length > MAX_ANSWER_CHARS) throw new Refusal(502, "The answer is too long.");
      yield event.text;
    }
    this.#turns.push(asked, { role: "assistant", content });
    this.#turns = this.#turns.slice(-MAX_TURNS);
  }

  remove() {
    this.#upload?.remove();
    this.#provider = undefined;
  }

  /** @returns {View} */
  view() {
    return {
      review: this.#review,
      granted: this.#approval?.granted,
      form: this.#upload?.form,
      fields: this.#fields,
      problems: this.#problems,
      hasKey: this.#key !== "",
      isReady: this.#provider !== undefined,
      turns: this.#turns,
    };
  }
}
