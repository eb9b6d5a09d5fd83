import type { Attempt, ConfigProblem, ErrorDetails } from "./model.js";

export interface TolmachError extends ErrorDetails {}

/** A failed call, or a wrong configuration. It never holds a key or a raw body. */
export class TolmachError extends Error {
  /** Every attempt that was made, in order. */
  attempts: Attempt[] = [];
  /** All that is wrong, if a configuration is. */
  problems: ConfigProblem[] = [];

  constructor({ message, ...details }: ErrorDetails) {
    super(message);
    Object.assign(this, details);
  }

  override get name(): string {
    return "TolmachError";
  }
}

/** Calls the addon, which throws a failure as JSON. */
export function withErrors<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === "TOLMACH_FAILURE" ? new TolmachError(JSON.parse(message)) : error;
  }
}
