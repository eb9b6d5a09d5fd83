// Instantiates a component's core modules, by the plan of host/authoring/src/edge/linker.rs.

import { Handles } from "./handles.js";
import { decode, Memory } from "./memory.js";
import { stateOf } from "./snapshot.js";

/**
 * @typedef {{ kind: "drop_handle", table: number, component: number, destructor: Item | null, may_wait: boolean }} Drop
 * @typedef {{ kind: "export", instance: number, name: string }
 *   | { kind: "flag", component: number }
 *   | { kind: "import", name: string, options: Options }
 *   | { kind: "copy_text", from: Item, to: Item }
 *   | { kind: "new_handle" | "read_handle", table: number }
 *   | Drop
 *   | { kind: "move_handle" | "lend_handle" | "scope" | "trap" }} Item
 */
/** @typedef {{ memory: Item | null, realloc: Item | null, post_return: Item | null }} Options */
/**
 * @typedef {object} Linkage
 * @property {[number, [string, string, Item][]][]} instances
 * @property {boolean} can_reset
 * @property {number} dropper
 * @property {number[]} owners
 * @property {[string, Item, Options][]} exports
 */
/** @typedef {Record<string, ((memory: Memory) => unknown) | undefined>} Imports Each makes a function of the core ABI. */

/** Up to here, copying a text byte by byte costs less than making views of it. */
const MAX_SHORT_TEXT_BYTES = 64;

export class Instance {
  /** @type {Record<string, any>[]} The exports of its core instances. */
  cores = [];
  isStarted = false;
  /** @type {import("./snapshot.js").Part[] | undefined} Its memories and variables, if it has no other state. */
  state;
  /** @type {WebAssembly.Module[]} */
  #modules = [];
  /** @type {WebAssembly.Global[]} */
  #flags = [];
  /** @type {Map<WebAssembly.Memory, Memory>} */
  #memories = new Map();
  #linkage;
  #imports;
  #handles;

  /**
   * @param {Linkage} linkage
   * @param {Imports} imports
   */
  constructor(linkage, imports) {
    this.#linkage = linkage;
    this.#imports = imports;
    this.#handles = new Handles(linkage.owners);
  }

  /** @param {WebAssembly.Module[]} modules */
  async start(modules) {
    this.#modules = modules;
    for (const [module, items] of this.#linkage.instances) {
      // The names may be an adapter's, and `__proto__` must be one like any other.
      const imports = Object.create(null);
      for (const [from, name, item] of items) (imports[from] ??= Object.create(null))[name] = this.#resolve(item);
      this.cores.push((await WebAssembly.instantiate(modules[module], imports)).exports);
    }
    if (this.#linkage.can_reset) this.state = [...this.cores.flatMap(stateOf), ...this.#flags.filter(Boolean)];
    this.isStarted = true;
  }

  /**
   * Gives whether it is now as it was when the snapshot was taken.
   * @param {import("./snapshot.js").Snapshot} snapshot
   */
  reset(snapshot) {
    this.#handles.clear();
    return this.state !== undefined && snapshot.restore(this.state);
  }

  /**
   * A function, the memory that it uses, and what frees its result.
   * @param {string} name
   * @returns {{ call: (...values: number[]) => number, memory: Memory, free: (result: number) => void }}
   */
  export(name) {
    const found = this.#linkage.exports.find(([exported]) => exported === name);
    if (!found) throw new Error(`${name} is not exported`);
    const [, item, options] = found;
    return { call: this.#resolve(item), memory: this.#memoryOf(options), free: this.#resolve(options.post_return) };
  }

  /**
   * @param {Item | null} item
   * @returns {any}
   */
  #resolve(item) {
    const handles = this.#handles;
    switch (item?.kind) {
      case "export":
        return this.cores[item.instance][item.name];
      case "flag":
        return this.#flag(item.component);
      case "import":
        // Rust's standard library imports more, such as standard error, which it would use only to panic.
        return this.#imports[item.name]?.(this.#memoryOf(item.options)) ?? trap;
      case "copy_text":
        return textCopier(this.#shared(item.from), this.#shared(item.to));
      case "new_handle":
        return handles.create.bind(handles, item.table);
      case "read_handle":
        return handles.read.bind(handles, item.table);
      case "drop_handle":
        return this.#dropper(item);
      case "move_handle":
        return handles.move;
      case "lend_handle":
        return handles.lend;
      case "scope":
        return nothing;
      case "trap":
        return trap;
    }
  }

  /** @param {number} component */
  #flag(component) {
    return (this.#flags[component] ??= new WebAssembly.Global({ value: "i32", mutable: true }, 1));
  }

  /** @param {Options} options */
  #memoryOf({ memory, realloc }) {
    return new Memory(this.#resolve(memory), this.#resolve(realloc));
  }

  /** @param {Item} item */
  #shared(item) {
    const core = this.#resolve(item);
    const memory = this.#memories.get(core) ?? new Memory(core);
    this.#memories.set(core, memory);
    return memory;
  }

  /** @param {Drop} item */
  #dropper({ table, component, destructor, may_wait }) {
    const mayCallOut = this.#flag(component);
    const read = (/** @type {number} */ number) => (mayCallOut.value ? this.#handles.read(table, number) : trap());
    const remove = (/** @type {number} */ number) => this.#handles.drop(table, number);
    const destroy = this.#resolve(destructor);
    if (may_wait) return new WebAssembly.Instance(this.#modules[this.#linkage.dropper], { handle: { read, remove, destroy } }).exports.drop;
    return (/** @type {number} */ number) => {
      const representation = read(number);
      if (remove(number)) destroy?.(representation);
    };
  }
}

/**
 * The caller has checked the bounds. The text must be checked here, since whoever gets it takes it for UTF-8.
 * @param {Memory} from
 * @param {Memory} to
 * @returns {(source: number, length: number, target: number) => void}
 */
function textCopier(from, to) {
  return (source, length, target) => {
    let bits = 0x80;
    if (length >>> 0 <= MAX_SHORT_TEXT_BYTES) {
      const input = from.bytes;
      const output = to.bytes;
      bits = 0;
      for (let at = 0; at < length; at++) bits |= output[(target + at) >>> 0] = input[(source + at) >>> 0];
    }
    if (bits < 0x80) return;
    const text = from.view(source, length);
    decode(text);
    to.bytes.set(text, target >>> 0);
  };
}

function nothing() {}

function trap() {
  throw new WebAssembly.RuntimeError("a component broke the rules of its interface");
}
