// The tables of resources' handles, through which one component can't name what is another's.

/** They are outside the adapter's memory, so its limit doesn't bound them. */
const MAX_HANDLES = 100_000;

/** @typedef {{ representation: number, isDropped: boolean }} Resource */
/** @typedef {{ table: number, resource: Resource, isOwned: boolean }} Handle */

export class TooManyHandles extends Error {}

export class Handles {
  /** @type {(Handle | undefined)[]} No handle is 0. */
  #handles = [undefined];
  /** @type {number[]} */
  #free = [];
  #owners;

  /** @param {number[]} owners The tables of the components that define their resources. */
  constructor(owners) {
    this.#owners = owners;
  }

  clear() {
    this.#handles = [undefined];
    this.#free = [];
  }

  /**
   * @param {number} table
   * @param {number} representation
   */
  create(table, representation) {
    return this.#insert({ table, resource: { representation, isDropped: false }, isOwned: true });
  }

  /**
   * @param {number} table
   * @param {number} number
   */
  read(table, number) {
    return this.#get(table, number).resource.representation;
  }

  /**
   * Gives whether that was its owner's handle.
   * @param {number} table
   * @param {number} number
   */
  drop(table, number) {
    const { resource, isOwned } = this.#remove(table, number);
    resource.isDropped = isOwned;
    return isOwned;
  }

  /** @type {(number: number, from: number, to: number) => number} */
  move = (number, from, to) => {
    const { resource, isOwned } = this.#remove(from, number);
    if (!isOwned) throw new WebAssembly.RuntimeError("a borrowed handle was given away");
    return this.#insert({ table: to, resource, isOwned });
  };

  /** @type {(number: number, from: number, to: number) => number} */
  lend = (number, from, to) => {
    const { resource } = this.#get(from, number);
    return this.#owners.includes(to) ? resource.representation : this.#insert({ table: to, resource, isOwned: false });
  };

  /** @param {Handle} handle */
  #insert(handle) {
    const number = this.#free.pop() ?? this.#handles.length;
    if (number > MAX_HANDLES) throw new TooManyHandles();
    this.#handles[number] = handle;
    return number;
  }

  /**
   * @param {number} table
   * @param {number} number
   */
  #get(table, number) {
    const handle = this.#handles[number];
    if (handle?.table !== table || handle.resource.isDropped) throw new WebAssembly.RuntimeError("no such handle");
    return handle;
  }

  /**
   * @param {number} table
   * @param {number} number
   */
  #remove(table, number) {
    const handle = this.#get(table, number);
    this.#handles[number] = undefined;
    this.#free.push(number);
    return handle;
  }
}
