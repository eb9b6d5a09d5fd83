// Node warns of a leak when a signal has eleven listeners, so the calls that share a signal share one listener.

const reactions = new WeakMap<AbortSignal, Set<() => void>>();

function reactAll(this: AbortSignal): void {
  reactions.get(this)?.forEach((react) => react());
}

/** Reacts if the signal aborts, until the function that this gives is called. */
export function onAbort(signal: AbortSignal | undefined, react: () => void): () => void {
  if (!signal) return () => {};
  const known = reactions.get(signal) ?? new Set();
  if (known.size === 0) {
    reactions.set(signal, known);
    signal.addEventListener("abort", reactAll);
  }
  known.add(react);
  return () => {
    if (known.delete(react) && known.size === 0) signal.removeEventListener("abort", reactAll);
  };
}
