// The little of WASI that the guard doesn't give itself, and that the gateway needs: clocks and random numbers.

/** @import { Memory } from "./memory.js" */

/** @type {(memory: Memory) => (length: bigint, result: number) => void} `getRandomValues` throws past 64 KiB. */
const randomBytes = (memory) => (length, result) => {
  const bytes = new Uint8Array(Math.min(Number(BigInt.asUintN(64, length)), 2 ** 16 + 1));
  memory.putBytes(result, [crypto.getRandomValues(bytes)]);
};

const randomU64 = () => () => crypto.getRandomValues(new BigUint64Array(1))[0];

/** @type {(ms: () => number) => (memory: Memory) => (result: number) => void} */
const datetime = (ms) => (memory) => (result) => {
  const time = ms();
  const fields = memory.fields(result);
  fields.setBigUint64(0, BigInt(Math.floor(time / 1000)), true);
  fields.setUint32(8, (time % 1000) * 1e6, true);
};

/** @type {import("./linker.js").Imports} */
export const WASI = {
  "wasi:clocks/monotonic-clock#now": () => () => BigInt(Math.round(performance.now() * 1e6)),
  "wasi:clocks/wall-clock#now": datetime(() => Date.now()),
  "wasi:clocks/wall-clock#resolution": datetime(() => 1),
  "wasi:random/insecure#get-insecure-random-bytes": randomBytes,
  "wasi:random/insecure#get-insecure-random-u64": randomU64,
  "wasi:random/insecure-seed#insecure-seed": (memory) => (/** @type {number} */ result) =>
    void crypto.getRandomValues(memory.view(result, 16)),
  "wasi:random/random#get-random-bytes": randomBytes,
  "wasi:random/random#get-random-u64": randomU64,
};
