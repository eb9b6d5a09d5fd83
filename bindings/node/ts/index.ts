export type { Call, CallOptions, Event } from "./call.js";
export { TolmachError } from "./error.js";
export type { Fetch } from "./fetch.js";
export { dumpHistory, loadHistory } from "./history.js";
export { type Config, Host, type LoadOptions } from "./host.js";
export type { Key } from "./key.js";
export type * from "./model.js";
export type { ClientOptions, GoogleOptions, Provider } from "./provider.js";
export { approve, type Upload } from "./upload.js";
