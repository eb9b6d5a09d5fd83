// What scenarios share. They run inside the runtime under test, so they use nothing but the web's APIs.

export const KEY = "sk-canary-7Qw3Zr9Lm2Xv8Bn4Tc6Yd1Hk";
export const AWS = { id: "AKIDCANARY7QW3ZR9LM2", secret: "canary/Xv8Bn4Tc6Yd1Hk7Qw3Zr9Lm2+Xv8Bn4Tc6", token: "FwoCanaryToken8Bn4Tc6Yd1Hk" };
export const FIXED_HEADERS = { "x-tenant": "tenant-canary-4Tc6Yd1Hk7Qw3", "anthropic-beta": "fixed" };

export function equal(actual, expected) {
  const [one, other] = [actual, expected].map((value) => JSON.stringify(value));
  if (one !== other) throw new Error(`expected ${other}, got ${one}`);
}

export function matches(text, pattern) {
  if (!pattern.test(text)) throw new Error(`expected ${pattern}, got ${text}`);
}

/** Not even the ends that vendors leave visible. */
export function lacksKey(text) {
  equal([KEY.slice(0, 8), KEY.slice(-4)].filter((part) => text.includes(part)), []);
}

export const asking = (content) => ({ model: "m", messages: [{ role: "user", content }] });

export async function all(events) {
  const seen = [];
  for await (const event of events) seen.push(event);
  return seen;
}

export const textOf = (events) => events.flatMap((event) => (event.type === "text" ? event.text : [])).join("");

export async function nextText(events) {
  for (let step; !(step = await events.next()).done; ) if (step.value.type === "text") return step.value.text;
}

export async function failure(work) {
  const outcome = await work.then((value) => ({ value }), (error) => ({ error }));
  if (!outcome.error) throw new Error(`expected a failure, got ${JSON.stringify(outcome.value)}`);
  return outcome.error;
}

/** `open(settings)` gives a provider at the vendor; `script(name)` a request, and the means to steer its answer. */
export function rig(createProvider, vendor) {
  const control = async (action, id) => (await fetch(`${vendor}/control/${action}/${id}`)).json();
  return {
    vendor,
    control,
    createProvider,
    open: (settings) => createProvider({ base_url: `${vendor}/v1`, api_key: KEY, ...settings }),
    script(name) {
      const id = crypto.randomUUID();
      const [release, arrived, closed] = ["release", "arrived", "closed"].map((action) => () => control(action, id));
      return { id, request: asking(`${name} ${id}`), release, arrived, closed };
    },
  };
}
