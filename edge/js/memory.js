// Values in a component's memory, as the canonical ABI lays them out. Pointers arrive signed, hence each `>>> 0`.

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** @param {string} text */
export const encode = (text) => encoder.encode(text);

/** It throws on what is not UTF-8. @param {Uint8Array} bytes */
export const decode = (bytes) => decoder.decode(bytes);

export class Memory {
  #memory;
  #realloc;
  #bytes = new Uint8Array();

  /**
   * @param {WebAssembly.Memory} memory
   * @param {(old: 0, oldSize: 0, align: number, size: number) => number} [realloc]
   */
  constructor(memory, realloc) {
    this.#memory = memory;
    this.#realloc = realloc;
  }

  /** All of it. Growing it empties the views that were made before. */
  get bytes() {
    if (this.#bytes.length === 0) this.#bytes = new Uint8Array(this.#memory.buffer);
    return this.#bytes;
  }

  /** @param {number} at */
  fields(at) {
    return new DataView(this.bytes.buffer, at >>> 0);
  }

  /** @param {number} at */
  u32(at) {
    const { bytes } = this;
    const start = at >>> 0;
    return (bytes[start] | (bytes[start + 1] << 8) | (bytes[start + 2] << 16) | (bytes[start + 3] << 24)) >>> 0;
  }

  /**
   * Bytes that are valid until the component next runs.
   * @param {number} at
   * @param {number} length
   */
  view(at, length) {
    return this.bytes.subarray(at >>> 0, (at >>> 0) + (length >>> 0));
  }

  /** The same, for a list whose pointer and length are at this place. @param {number} at */
  list(at) {
    return this.view(this.u32(at), this.u32(at + 4));
  }

  /**
   * @param {number} size
   * @param {number} align
   */
  allocate(size, align) {
    if (!this.#realloc) throw new Error("the function takes no lists");
    return this.#realloc(0, 0, align, size) >>> 0;
  }

  /** Gives the component a copy, and says where. @param {Uint8Array} bytes */
  give(bytes) {
    const at = this.allocate(bytes.length, 1);
    this.bytes.set(bytes, at);
    return at;
  }

  /**
   * Writes a list's pointer and length.
   * @param {number} at
   * @param {number} items
   * @param {number} length
   */
  point(at, items, length) {
    const fields = this.fields(at);
    fields.setUint32(0, items, true);
    fields.setUint32(4, length, true);
  }

  /**
   * Writes one list of all these bytes.
   * @param {number} at
   * @param {Uint8Array[]} pieces
   */
  putBytes(at, pieces) {
    const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
    let next = this.allocate(length, 1);
    this.point(at, next, length);
    for (const piece of pieces) {
      this.bytes.set(piece, next);
      next += piece.length;
    }
  }
}
