// Answers the host's requests for a user's key.

import type { KeyRequest, Pending } from "./native.js";
import { nextInBackground } from "./wait.js";

/** A vendor's key, or a function that is asked for it at each call. The adapter never sees it. */
export type Key = string | (() => string | Promise<string>);

type KeyFunction = () => string | Promise<string>;

const keys = new WeakMap<object, KeyFunction>();

/**
 * Answers for as long as the provider lives, or any work that has {@link shareKey | shared} its key.
 *
 * The loop holds the function weakly. A function often refers to its own provider, which could then never be collected.
 */
export function supplyKey(provider: object, key: Key, requests: Pending<KeyRequest>): void {
  const getKey = () => (typeof key === "function" ? key() : key);
  keys.set(provider, getKey);
  void answerAll(requests, new WeakRef(getKey));
}

/** Keeps a provider's key for some work of its own, which may outlive it. */
export function shareKey<Work extends object>(provider: object, work: Work): Work {
  const getKey = keys.get(provider);
  if (getKey) keys.set(work, getKey);
  return work;
}

async function answerAll(requests: Pending<KeyRequest>, getKey: WeakRef<KeyFunction>): Promise<void> {
  for (let request; (request = await nextInBackground(requests)); ) void answer(request, getKey.deref());
}

async function answer(request: KeyRequest, getKey: KeyFunction | undefined): Promise<void> {
  try {
    const key = await getKey?.();
    if (typeof key === "string") request.give(key);
    else request.refuse(`a key is a string, not ${key === null ? "null" : typeof key}`);
  } catch (error) {
    // Its message may tell of the application's store, and a call's error is shown to users.
    request.refuse("the function for the key threw an error");
    process.emitWarning(error instanceof Error ? error : "the function for a key threw");
  }
}
