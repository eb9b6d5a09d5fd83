// Builds the component that the host's tests write by hand, with these parts in it.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { parse } from "@bytecodealliance/jco";

const TEMPLATE = readFileSync(join(import.meta.dirname, "../e2e/src/handmade.wat"), "utf8");

export const handmade = (parts) => parse(TEMPLATE.replaceAll(/\{(\w+)\}/g, (_, name) => ({ version: "0.1.0", ...parts })[name] ?? ""));
