// JSON whose media travel beside it, as bytes.

import { isUint8Array } from "node:util/types";

import { TolmachError } from "./error.js";
import { addon, type Packed } from "./native.js";

const DIGITS = 8;

export function pack(root: unknown): Packed {
  const attachments: Uint8Array[] = [];
  const attach = (bytes: Uint8Array) => addon.PLACEHOLDER + String(attachments.push(bytes) - 1).padStart(DIGITS, "0");

  function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
    if (typeof value === "number" && !Number.isFinite(value)) {
      // It would be written as `null`, which means that it is not set.
      throw new TolmachError({ code: "invalid-request", message: `\`${key}\` is ${value}, not a finite number` });
    }
    if (typeof value !== "object" || value === null) return value;
    // Taken from its holder, or else a Buffer's `toJSON` would first make an array of all its numbers.
    if ("bytes" in value && isUint8Array(value.bytes)) return { ...value, bytes: attach(value.bytes) };
    const original = this[key];
    return isUint8Array(original) ? attach(original) : value;
  }

  return { json: JSON.stringify(root, replace) ?? "null", attachments };
}

export function unpack<T>({ json, attachments }: Packed): T {
  if (!attachments) return JSON.parse(json);
  return JSON.parse(json, (key, value) => {
    const isAttached = key === "bytes" && typeof value === "string" && value.startsWith(addon.PLACEHOLDER);
    return (isAttached && attachments[Number(value.slice(-DIGITS))]) || value;
  });
}
