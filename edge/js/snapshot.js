// All the state of a new instance, to which a used one is put back. That takes a twentieth of the time of making one.
//
// host/authoring/src/edge/state.rs exports the state, and allows this only where there is no other.

/** @typedef {WebAssembly.Memory | WebAssembly.Global} Part */
/** @typedef {{ length: number, start: number, bytes: Uint8Array }} Image A memory, which is zero around these bytes. */

const PREFIX = "tolmach:state:";

/**
 * @param {Record<string, any>} exports Those of a core instance.
 * @returns {Part[]}
 */
export function stateOf(exports) {
  const parts = [];
  for (let part; (part = exports[PREFIX + parts.length]); ) parts.push(part);
  return parts;
}

export class Snapshot {
  /** The size of its memories. */
  bytes = 0;
  /** @type {any[]} An image for each memory, and a value for each variable. */
  #saved;

  /** @param {Part[]} parts */
  constructor(parts) {
    this.#saved = parts.map((part) => {
      if (part instanceof WebAssembly.Global) return part.value;
      this.bytes += part.buffer.byteLength;
      return imageOf(part.buffer);
    });
  }

  /**
   * Gives whether it could be done. A memory that has grown can't shrink, and its size would tell of the last call.
   * @param {Part[]} parts
   */
  restore(parts) {
    const hasGrown = (/** @type {Part} */ part, /** @type {number} */ at) =>
      part instanceof WebAssembly.Memory && part.buffer.byteLength !== this.#saved[at].length;
    if (parts.some(hasGrown)) return false;
    parts.forEach((part, at) => {
      if (part instanceof WebAssembly.Global) part.value = this.#saved[at];
      else overwrite(new Uint8Array(part.buffer), this.#saved[at]);
    });
    return true;
  }
}

/**
 * @param {ArrayBuffer} buffer
 * @returns {Image}
 */
function imageOf(buffer) {
  const words = new Int32Array(buffer);
  let start = 0;
  let end = words.length;
  while (start < end && words[start] === 0) start++;
  while (start < end && words[end - 1] === 0) end--;
  return { length: buffer.byteLength, start: 4 * start, bytes: new Uint8Array(buffer.slice(4 * start, 4 * end)) };
}

/**
 * @param {Uint8Array} memory
 * @param {Image} image
 */
function overwrite(memory, { start, bytes }) {
  memory.fill(0, 0, start);
  memory.set(bytes, start);
  memory.fill(0, start + bytes.length);
}
