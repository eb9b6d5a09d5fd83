import type { Provider, Settings } from "./index.js";

export type * from "./index.js";
export { TolmachError } from "./index.js";

/** Makes a provider whose adapter runs in a Web Worker. A function can't be sent there, so there is no `fetch`. */
export function createProvider(settings?: Omit<Settings, "fetch">): Provider;

/** What the page sends the worker to start a call. */
export interface Order {
  job: string;
  settings?: Settings;
  request: object;
  session?: string;
}
