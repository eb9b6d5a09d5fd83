// Awaiting the addon's work.

import * as timers from "node:timers";

import { onAbort } from "./abort.js";
import { withErrors } from "./error.js";
import { addon, type Pending } from "./native.js";

// Taken now, before a program's tests fake them.
const { setImmediate, setInterval } = timers;

const sleepers = new Map<number, () => void>();
const eventLoop = new addon.EventLoop((id) => sleepers.get(id)?.());
let lastId = 0;

/** Keeps the process alive while the program awaits something. */
const keepAlive = setInterval(() => {}, 2 ** 31 - 1).unref();
let awaited = 0;

/** The next value, or `null` at the end. It doesn't keep the process alive. An abort throws the signal's reason. */
export async function nextInBackground<T>(pending: Pending<T>, signal?: AbortSignal): Promise<T | null> {
  const id = (lastId = (lastId + 1) >>> 0);
  const poll = () => {
    signal?.throwIfAborted();
    return withErrors(() => pending.poll(eventLoop, id));
  };
  let value = poll();
  // A vendor that is faster than its reader must not keep timers and sockets from their turn.
  if (value) await new Promise((resume) => setImmediate(resume));
  if (value !== undefined) return value;

  const forget = onAbort(signal, () => sleepers.get(id)?.());
  try {
    while (value === undefined) {
      await new Promise<void>((wake) => sleepers.set(id, wake));
      value = poll();
    }
    return value;
  } finally {
    sleepers.delete(id);
    forget();
  }
}

/** The same, for a value that the program awaits. */
export async function next<T>(pending: Pending<T>, signal?: AbortSignal): Promise<T | null> {
  if (awaited++ === 0) keepAlive.ref();
  try {
    return await nextInBackground(pending, signal);
  } finally {
    if (--awaited === 0) keepAlive.unref();
  }
}

/** The one value of some work, which an abort cancels. */
export async function result<T>(pending: Pending<T>, signal?: AbortSignal): Promise<T> {
  try {
    return (await next(pending, signal)) as T;
  } finally {
    pending.close();
  }
}
