// Sends what the user does to the server, and shows what the server then has.

/** @import { View } from "../session.js" */

import * as views from "./views.js";

/**
 * @template {HTMLElement} Type
 * @param {string} selector
 * @param {new () => Type} type
 * @returns {Type}
 */
function find(selector, type) {
  const found = document.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/** @type {(selector: string) => HTMLElement} */
const part = (selector) => find(selector, HTMLElement);

const component = find("#component", HTMLInputElement);
const question = find("#question", HTMLInputElement);
const turns = part("#turns");
/** @type {AbortController | undefined} */
let answering;

/** @param {View | null} view */
function show(view) {
  part("#picker").hidden = view !== null;
  part("#identity").hidden = view === null;
  part("#about").replaceChildren(...(view ? views.about(view.review) : []));

  const permissions = view?.review.permissions ?? [];
  Object.assign(part("#review"), { hidden: !view, open: !view?.granted });
  part("#tally").textContent = view?.granted ? `${view.granted.length} of ${permissions.length} approved` : "";
  part("#permissions").replaceChildren(...permissions.map((asked) => views.permission(asked, view?.granted)));

  Object.assign(part("#setup"), { hidden: !view?.form, open: true });
  part("#saved").textContent = view?.isReady ? "Saved" : "";
  part("#fields").replaceChildren(...(view ? views.settings(view) : []));
  const general = view?.problems.filter(({ field }) => !field) ?? [];
  part("#settings > .problem").textContent = general.map(({ message }) => message).join("\n");

  question.disabled = find("#send", HTMLButtonElement).disabled = !view?.isReady;
  if (!view || !turns.hasChildNodes()) {
    turns.replaceChildren(...(view?.turns ?? []).map(({ role, content }) => views.turn(role, content)));
  }
}

/** @type {(method: string, path: string, body?: BodyInit, signal?: AbortSignal) => Promise<Response>} */
async function request(method, path, body, signal) {
  const response = await fetch(path, { method, body, signal });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/**
 * Shows one step as busy, and then its outcome.
 *
 * @type {(step: string, method: string, path: string, body?: BodyInit) => Promise<void>}
 */
async function change(step, method, path, body) {
  const problem = part(`${step} > .problem`);
  problem.textContent = "";
  part(step).inert = true;
  try {
    show(await (await request(method, path, body)).json());
  } catch (error) {
    problem.textContent = /** @type {Error} */ (error).message;
  } finally {
    part(step).inert = false;
  }
}

/** @type {(selector: string, handle: (fields: URLSearchParams) => Promise<void>) => void} */
function onSubmit(selector, handle) {
  const form = find(selector, HTMLFormElement);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void handle(new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)])));
  });
}

/** @type {(response: Response) => AsyncGenerator<{ text?: string, error?: string }>} */
async function* pieces(response) {
  let unfinished = "";
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** @param {URLSearchParams} fields */
async function ask(fields) {
  if (answering) return;
  answering = new AbortController();
  part("#stop").hidden = false;
  const answer = views.turn("assistant", "");
  turns.append(views.turn("user", question.value), answer);
  question.value = "";
  try {
    for await (const { text, error } of pieces(await request("POST", "/chat", fields, answering.signal))) {
      if (error) throw new Error(error);
      answer.append(text ?? "");
    }
  } catch (error) {
    answer.after(views.turn("failure", answering.signal.aborted ? "Stopped." : /** @type {Error} */ (error).message));
  } finally {
    if (!answer.textContent) answer.remove();
    answering = undefined;
    part("#stop").hidden = true;
  }
}

component.addEventListener("change", async () => {
  await change("#adapter", "PUT", "/adapter", component.files?.[0]);
  component.value = "";
});
part("#remove").addEventListener("click", () => change("#adapter", "DELETE", "/adapter"));
onSubmit("#approval", (ids) => change("#approval", "PUT", "/approval", ids));
onSubmit("#settings", (fields) => change("#settings", "PUT", "/settings", fields));
onSubmit("#chat", ask);
part("#stop").addEventListener("click", () => answering?.abort());
// Once for each frame. Laying the page out for each piece would let an adapter freeze it.
let scrolling = 0;
new MutationObserver(() => {
  cancelAnimationFrame(scrolling);
  scrolling = requestAnimationFrame(() => turns.scrollTo(0, turns.scrollHeight));
}).observe(turns, { childList: true, subtree: true });

await change("#adapter", "GET", "/adapter");
