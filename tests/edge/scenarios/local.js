// The `local` adapter, packed with a model that sings for ever.

import { all, asking, equal, failure, textOf } from "./kit.js";

export default {
  async "it runs the model that was packed with it"({ createProvider }) {
    const provider = createProvider();
    equal((await provider.models()).map((model) => model.id), ["tiny"]);
    const events = await all(provider.generate({ ...asking("Sing"), max_output_tokens: 3 }));
    equal(textOf(events), "la la la ");
    equal(events.at(-1).usage.output_tokens, 3);
  },

  async "a prompt that doesn't fit is a typed error"({ createProvider }) {
    const error = await failure(all(createProvider({ options: { context_tokens: 8 } }).generate(asking("Sing"))));
    equal([error.name, error.code], ["TolmachError", "context-length"]);
  },

  async "a timer can stop it, though it never waits"({ createProvider }) {
    const stopper = new AbortController();
    const listen = async () => {
      for await (const event of createProvider().generate(asking("Sing"), { signal: stopper.signal })) {
        if (event.type === "text") setTimeout(() => stopper.abort(new Error("enough")));
      }
    };
    equal((await failure(listen())).message, "enough");
  },
};
