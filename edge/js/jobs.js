// A provider's methods, over one function that does any job.

/** @import { CallOptions, Provider } from "./index.js" */
/** @typedef {(job: string, request: object, options?: CallOptions) => AsyncGenerator<any, void>} Caller */

/**
 * @param {Caller} call
 * @returns {Provider}
 */
export function providerOver(call) {
  return {
    generate: (request, options) => call("text", request, options),
    speak: (request, options) => call("speech", request, options),
    transcribe: (request, options) => call("transcription", request, options),
    image: (request, options) => call("image", request, options),
    embed: (request, options) => call("embedding", request, options),
    rerank: (request, options) => call("rerank", request, options),
    models: (options) => all(call("models", {}, options)),
    countTokens: async (request, options) => (await all(call("tokens", request, options)))[0],
  };
}

/** @param {AsyncIterable<any>} values */
async function all(values) {
  const gathered = [];
  for await (const value of values) gathered.push(value);
  return gathered;
}
