// The little of WASI that the guard doesn't give itself: clocks and random numbers.

/** The most that `getRandomValues` fills at once. */
const RANDOM_BYTES = 65536;

/** @param {bigint} length */
function randomBytes(length) {
  const bytes = new Uint8Array(Number(length));
  for (let at = 0; at < bytes.length; at += RANDOM_BYTES) crypto.getRandomValues(bytes.subarray(at, at + RANDOM_BYTES));
  return bytes;
}

function randomU64() {
  return crypto.getRandomValues(new BigUint64Array(1))[0];
}

/** @param {number} ms */
function datetime(ms) {
  return { seconds: BigInt(Math.floor(ms / 1000)), nanoseconds: (ms % 1000) * 1e6 };
}

const INTERFACES = {
  "wasi:clocks/monotonic-clock": { now: () => BigInt(Math.round(performance.now() * 1e6)) },
  "wasi:clocks/wall-clock": { now: () => datetime(Date.now()), resolution: () => datetime(1) },
  "wasi:random/insecure": { getInsecureRandomBytes: randomBytes, getInsecureRandomU64: randomU64 },
  "wasi:random/insecure-seed": { insecureSeed: () => [randomU64(), randomU64()] },
  "wasi:random/random": { getRandomBytes: randomBytes, getRandomU64: randomU64 },
};

/**
 * All the imports of an instance. Rust's standard library names more, such as standard error, which the guard would
 * use only to panic: those throw.
 * @param {Record<string, object>} own
 */
export function wasi(own) {
  /** @type {Record<string, object>} */
  const known = { ...INTERFACES, ...own };
  const absent = (/** @type {string} */ name) =>
    function () {
      throw new Error(`${name} is not available`);
    };
  const complete = (/** @type {object} */ given = {}) =>
    new Proxy(given, { get: (_, name) => Reflect.get(given, name) ?? absent(String(name)) });
  return new Proxy(known, { get: (_, name) => complete(known[String(name)]) });
}
