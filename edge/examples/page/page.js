import { createProvider, TolmachError } from "./tolmach/index.js";

const [form] = document.forms;
const [ask, stop] = document.querySelectorAll("button");
const [answer, status] = document.querySelectorAll("#answer, #status");

form.onsubmit = async (submission) => {
  submission.preventDefault();
  const field = (/** @type {string} */ name) => String(new FormData(form).get(name)) || undefined;
  const provider = createProvider({ base_url: field("base_url"), api_key: field("api_key") });
  const stopper = new AbortController();
  stop.onclick = () => stopper.abort();
  [ask.disabled, stop.disabled] = [true, false];
  answer.replaceChildren();
  tell("Asking…");
  try {
    const messages = [{ role: /** @type {const} */ ("user"), content: field("prompt") ?? "" }];
    for await (const event of provider.generate({ model: field("model"), messages }, { signal: stopper.signal })) {
      if (event.type === "text") answer.append(event.text);
      if (event.type === "done") {
        const { input_tokens, output_tokens } = event.usage;
        tell(`Finished (${event.finish.reason}): ${input_tokens ?? "?"} tokens in, ${output_tokens ?? "?"} out.`);
      }
    }
  } catch (error) {
    if (stopper.signal.aborted) tell("Stopped.");
    else tell(error instanceof TolmachError ? `${error.code}: ${error.message}` : String(error), "failed");
  } finally {
    [ask.disabled, stop.disabled] = [false, true];
  }
};

/** @param {string} text */
function tell(text, kind = "") {
  [status.textContent, status.className] = [text, kind];
}
