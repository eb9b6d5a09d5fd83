// The parts of the page. An adapter chose much of their text, so it goes in only as text nodes.

/** @import { Field, Permission, Review } from "tolmach" */
/** @import { View } from "../session.js" */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string | null | undefined)[]} children
 * @returns {HTMLElement}
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flatMap((child) => child ?? []));
  return node;
}

/** @type {(className: string, text: string | null | undefined) => HTMLElement | null} */
const note = (className, text) => (text ? element("small", { className }, text) : null);

/** @param {Review} review */
export function about({ kind, version, size, sha256 }) {
  const facts = `${Math.ceil(size / 1024).toLocaleString("en")} KiB · SHA-256 ${sha256.slice(0, 12)}…`;
  return [element("strong", {}, `${kind} ${version}`), element("small", { title: sha256 }, facts)];
}

/** @type {(permission: Permission, granted: string[] | undefined) => HTMLElement} */
export function permission({ id, summary, warning, refusal }, granted) {
  const checked = granted ? granted.includes(id) : !warning && !refusal;
  const box = element("input", { type: "checkbox", name: "id", value: id, checked, disabled: Boolean(refusal) });
  const remarks = [note("warning", warning && `Unusual: ${warning}.`), note("", refusal && `Refused: ${refusal}.`)];
  return element("label", { className: "permission" }, box, element("div", {}, element("span", {}, summary), ...remarks));
}

/** What must be set comes first, and the adapter's other options are folded away. @param {View} view */
export function settings({ form, fields, problems, hasKey }) {
  /** @type {(field: Pick<Field, "name" | "title"> & Partial<Field>, control: HTMLElement) => HTMLElement} */
  const row = ({ name, title, description }, control) => {
    const problem = problems.flatMap(({ field, message }) => (field === name ? message : [])).join("; ");
    control.ariaInvalid = String(problem !== "");
    return element("label", { className: "field" }, title, control, note("problem", problem), note("", description));
  };
  /** @type {(field: Field) => HTMLElement} */
  const fieldRow = (field) => row(field, input(field, fields[field.name] ?? ""));
  /** @type {(field: Field) => boolean} */
  const isProminent = ({ name, required }) =>
    required || !name.startsWith("options.") || Boolean(fields[name]) || problems.some(({ field }) => field === name);

  const all = form?.fields ?? [];
  const rows = all.filter(isProminent).map(fieldRow);
  if (form?.needs_key) {
    const placeholder = hasKey ? "Stored" : "";
    const key = element("input", { name: "key", type: "password", autocomplete: "new-password", placeholder });
    rows.push(row({ name: "key", title: "Your key", description: "The adapter never sees it." }, key));
  }
  const others = all.filter((field) => !isProminent(field)).map(fieldRow);
  const more = element("details", {}, element("summary", {}, `More options (${others.length})`), ...others);
  return others.length > 0 ? [...rows, more] : rows;
}

/** @type {(field: Field, value: string) => HTMLElement} */
function input({ name, kind, choices, required, default: usual }, value) {
  if (choices.length === 0) {
    const inputMode = kind === "integer" || kind === "number" ? "decimal" : "text";
    return element("input", { name, value, required, inputMode, placeholder: usual ?? (kind === "json" ? "JSON" : "") });
  }
  const options = choices.map((choice) => new Option(choice, choice, false, choice === value));
  return element("select", { name, required }, new Option(usual ? `Default (${usual})` : "", ""), ...options);
}

/** @type {(role: string, text: string) => HTMLElement} */
export const turn = (role, text) => element("p", { className: `turn ${role}` }, text);
