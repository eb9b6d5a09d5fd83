const [form] = document.forms;
const [ask, stop] = document.querySelectorAll("button");
const [remoteFields] = document.querySelectorAll("fieldset");
const [answer, status] = document.querySelectorAll("#answer, #status");

const field = (/** @type {string} */ name) => String(new FormData(form).get(name) ?? "") || undefined;

async function localProvider() {
  const { createProvider } = await import("./local/background.js");
  return createProvider();
}

/** Not even its code is fetched until the user asks for it. */
async function remoteProvider() {
  const { createProvider } = await import("./remote/index.js");
  return createProvider({ base_url: field("base_url"), api_key: field("api_key"), default_model: field("model") });
}

form.onchange = () => (remoteFields.disabled = !field("remote"));

form.onsubmit = async (submission) => {
  submission.preventDefault();
  const stopper = new AbortController();
  stop.onclick = () => stopper.abort();
  [ask.disabled, stop.disabled] = [true, false];
  answer.replaceChildren();
  tell("Asking…");
  try {
    const [place, provider] = field("remote") ? ["remotely", remoteProvider] : ["in this tab", localProvider];
    const messages = [{ role: /** @type {const} */ ("user"), content: field("prompt") ?? "" }];
    for await (const event of (await provider()).generate({ messages }, { signal: stopper.signal })) {
      if (event.type === "text") answer.append(event.text);
      if (event.type === "done") {
        const { input_tokens, output_tokens } = event.usage;
        tell(`Answered ${place} (${event.finish.reason}): ${input_tokens ?? "?"} tokens in, ${output_tokens ?? "?"} out.`);
      }
    }
  } catch (error) {
    if (stopper.signal.aborted) tell("Stopped.");
    else fail(error);
  } finally {
    [ask.disabled, stop.disabled] = [false, true];
  }
};

/** @param {string} text */
function tell(text, kind = "") {
  [status.textContent, status.className] = [text, kind];
}

/** @param {unknown} error */
function fail(error) {
  tell(error instanceof Error && "code" in error ? `${error.code}: ${error.message}` : String(error), "failed");
}

/** Waits until what the page loads goes through `offline.js`. Without that, only an open tab works offline. */
async function keepCopies() {
  const workers = navigator.serviceWorker;
  const { installing } = await workers.register("offline.js");
  if (!installing) return;
  await new Promise((resolve) => {
    workers.oncontrollerchange = resolve;
    installing.onstatechange = () => installing.state === "redundant" && resolve(undefined);
    if (workers.controller) resolve(undefined);
  });
}

tell("Loading the model…");
try {
  await keepCopies().catch(() => {});
  // Any call fetches the model, and this one does nothing else.
  await (await localProvider()).models();
  tell("The model is ready.");
} catch (error) {
  fail(error);
}
ask.disabled = false;

export {};
