// Makes the call that is posted to `/CLIENT/v1/chat/completions`, and answers with its text. It runs on each runtime.

const entry = navigator.userAgent === "Cloudflare-Workers" ? "workerd" : "index";

const completion = (content) => Response.json({ choices: [{ message: { content } }] });

async function library(build, env) {
  const provider = (await import(`./${build}/${entry}.js`)).createProvider({ env });
  return async (request) => {
    let text = "";
    for await (const event of provider.generate(await request.json())) if (event.type === "text") text += event.text;
    return completion(text);
  };
}

async function handler(env) {
  const handle = (await import(`./metered/${entry}.js`)).createHandler({ env, no_client_key: true });
  return (request) => handle(new Request("http://localhost/v1/chat/completions", request));
}

async function aiSdk(env) {
  const { createOpenAI, generateText, streamText } = await import("./ai.js");
  const provider = createOpenAI({ baseURL: env.TOLMACH_BASE_URL, apiKey: env.TOLMACH_API_KEY });
  return async (request) => {
    const { model, messages: [system, ...messages], stream } = await request.json();
    const call = { model: provider.chat(model), instructions: system.content, messages };
    if (!stream) return completion((await generateText(call)).text);
    let text = "";
    for await (const piece of streamText(call).textStream) text += piece;
    return completion(text);
  };
}

/** The floor: it passes the bytes on, and reads none. */
function bare(env) {
  const headers = { authorization: `Bearer ${env.TOLMACH_API_KEY}` };
  return async (request) => {
    const response = await fetch(`${env.TOLMACH_BASE_URL}/chat/completions`, { method: "POST", headers, body: await request.text() });
    return new Response(await response.bytes());
  };
}

const CLIENTS = {
  bare,
  ai: aiSdk,
  library: (env) => library("metered", env),
  unmetered: (env) => library("unmetered", env),
  handler,
};

let client;

export default {
  async fetch(request, env) {
    client ??= await CLIENTS[new URL(request.url).pathname.split("/")[1]](entry === "workerd" ? env : process.env);
    return client(request);
  },
};
