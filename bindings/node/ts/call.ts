import { onAbort } from "./abort.js";
import type * as model from "./model.js";
import type * as native from "./native.js";
import { unpack } from "./packed.js";
import { next, result } from "./wait.js";

/** One step of an answer. `done` comes last. A failure is thrown, and is not an event. */
export type Event = Exclude<model.Event, model.ErrorEvent | model.RelayedEvent>;

/** How a call is made, as opposed to what it asks. */
export interface CallOptions {
  /** An abort closes the vendor's connection, and throws the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Ends the call as `timeout` after this long, retries included. */
  timeoutSeconds?: number | undefined;
  /** Calls with the same session go to the same provider of a route, which keeps its prompt cache warm. */
  session?: string | undefined;
}

/** A job that has started. Loop over it for its events, or await its {@link answer}. Leaving the loop cancels it. */
export class Call implements AsyncIterable<Event> {
  /** Absent if the call never started. */
  #call: native.Call | undefined;
  #refusal: unknown;
  #events: AsyncGenerator<Event, void> | undefined;
  #isGathered = false;
  readonly #signal: AbortSignal | undefined;
  readonly #forgetSignal: (() => void) | undefined;

  /** @internal */
  constructor(start: () => native.Call, signal: AbortSignal | undefined) {
    this.#signal = signal;
    try {
      signal?.throwIfAborted();
      this.#call = start();
      this.#forgetSignal = onAbort(signal, () => this.cancel());
    } catch (error) {
      // It is thrown where every other failure is.
      this.#refusal = error;
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<Event, void> {
    return (this.#events ??= this.#read());
  }

  /** Waits for the whole answer, which includes the events that were read already. It takes all the others. */
  async answer(): Promise<model.Answer> {
    this.#isGathered = true;
    try {
      return unpack(await result(this.#started().answer(), this.#signal));
    } finally {
      this.#forgetSignal?.();
    }
  }

  /** Closes the vendor's connection. Reading then fails as `cancelled`, with the attempts so far. */
  cancel(): void {
    this.#call?.cancel();
    this.#forgetSignal?.();
  }

  async *#read(): AsyncGenerator<Event, void> {
    const batches = this.#started().batches();
    try {
      for (;;) {
        const batch = await next(batches, this.#signal);
        if (!batch || this.#isGathered) throw new TypeError("`answer()` has taken this call's events; loop over them first");
        for (const event of unpack<Event[]>(batch)) {
          this.#signal?.throwIfAborted();
          yield event;
          if (event.type === "done") return;
        }
      }
    } finally {
      batches.close();
      if (!this.#isGathered) this.cancel();
    }
  }

  #started(): native.Call {
    if (!this.#call) throw this.#refusal;
    return this.#call;
  }
}
