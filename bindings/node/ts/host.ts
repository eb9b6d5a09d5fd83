import { fileURLToPath } from "node:url";

import type { Approval, Review } from "./model.js";
import { addon, addonPath, type Host as NativeHost, type HostSettings } from "./native.js";
import { pack } from "./packed.js";
import { Provider } from "./provider.js";
import { Upload } from "./upload.js";
import { result } from "./wait.js";

/** What a configuration file holds. */
export type Config = Record<string, unknown>;

export interface LoadOptions {
  /**
   * By default an adapter is loaded when a call first reaches it. With `false`, all are loaded now, so that a missing
   * key or a wrong option fails here.
   */
  lazy?: boolean;
}

/** Only a child process can bound the time and memory of compiling. This is all its program. */
const COMPILE = "process.exit(require(process.argv[1]).compileForParent())";

/**
 * Every provider and route of a configuration. A request's model is `ROUTE`, `PROVIDER` or `PROVIDER/MODEL`.
 *
 * It needs no closing, and keeps the process alive only while a call is awaited.
 */
export class Host extends Provider {
  readonly #host: NativeHost;

  private constructor(host: NativeHost) {
    super(host.provider());
    this.#host = host;
  }

  /** A host for a configuration or its file. With neither: the user's file, or else the vendors' keys in `process.env`. */
  static async load(config?: Config | string | URL, { lazy = true }: LoadOptions = {}): Promise<Host> {
    const variables = Object.entries(process.env).flatMap(([name, value]) => (value ? [[name, value]] : []));
    const opening = addon.Host.open({
      ...source(config),
      variables: Object.fromEntries(variables),
      compileProgram: process.execPath,
      compileArguments: ["--eval", COMPILE, addonPath],
      lazy,
    });
    return new Host(await result(opening));
  }

  /** The names of the enabled providers, in the order in which they were written. */
  get providers(): string[] {
    return this.#host.providerNames();
  }

  /** What a stranger's component is, and what it asks for. */
  async examineUpload(component: Uint8Array): Promise<Review> {
    return JSON.parse(await result(this.#host.examineUpload(component)));
  }

  /** Loads a component, with no more than was approved for it. */
  async loadUpload(component: Uint8Array, approval: Approval): Promise<Upload> {
    return new Upload(await result(this.#host.loadUpload(component, pack(approval).json)));
  }
}

function source(config: Config | string | URL | undefined): Pick<HostSettings, "path" | "json"> {
  if (config === undefined) return {};
  if (typeof config === "string") return { path: config };
  return config instanceof URL ? { path: fileURLToPath(config) } : { json: pack(config).json };
}
