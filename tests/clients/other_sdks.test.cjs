// Anthropic's and Google's packages, the AI SDK and LangChain, unmodified, on the Node package's `fetch`.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { createAnthropic } = require("@ai-sdk/anthropic");
const { createOpenAI } = require("@ai-sdk/openai");
const Anthropic = require("@anthropic-ai/sdk");
const { GoogleGenAI } = require("@google/genai");
const { ChatOpenAI } = require("@langchain/openai");
const { isStepCount, jsonSchema, streamText } = require("ai");
const { Host } = require("tolmach");

const loading = Host.load(process.env.CONFIG_FILE);
const KEY = "client-key";
const user = (content) => [{ role: "user", content }];
const parameters = { type: "object", properties: { city: { type: "string" } } };

async function joined(stream, textOf) {
  let text = "";
  for await (const item of stream) text += textOf(item) ?? "";
  return text;
}

for (const model of ["chat", "claude", "gemini"]) {
  test(`Anthropic's SDK streams a tool loop (${model})`, async () => {
    const client = new Anthropic((await loading).anthropic(KEY));
    const tools = [{ name: "weather", input_schema: parameters }];
    const turn = (messages) => client.messages.stream({ model, max_tokens: 99, tools, messages }).finalMessage();
    const { content } = await turn(user("Weather?"));
    const result = { type: "tool_result", tool_use_id: content.find(({ type }) => type === "tool_use").id, content: "12 degrees" };
    const answer = await turn([...user("Weather?"), { role: "assistant", content }, ...user([result])]);
    assert.equal(answer.content[0].text, "It is 12 degrees.");
  });

  test(`Google's SDK, whole and streamed (${model})`, async () => {
    const { models } = new GoogleGenAI((await loading).google(KEY));
    assert.equal((await models.generateContent({ model, contents: "Hi" })).text, "Héllo there.");
    const stream = await models.generateContentStream({ model, contents: "Hi" });
    assert.equal(await joined(stream, (chunk) => chunk.text), "Héllo there.");
  });

  for (const [api, create] of Object.entries({
    Responses: (host) => createOpenAI(host.openai(KEY))(model),
    Messages: (host) => createAnthropic(host.anthropic(KEY))(model),
    "Messages, given only `fetch`": (host) => createAnthropic({ apiKey: KEY, fetch: host.fetch })(model),
  })) {
    test(`the AI SDK's tool loop on ${api} (${model})`, async () => {
      const tools = { weather: { inputSchema: jsonSchema(parameters), execute: () => "12 degrees" } };
      const { textStream } = streamText({
        model: create(await loading),
        prompt: "Weather?",
        maxOutputTokens: 99,
        tools,
        stopWhen: isStepCount(2),
      });
      assert.equal(await joined(textStream, String), "It is 12 degrees.");
    });
  }

  test(`LangChain, whole and streamed (${model})`, async () => {
    const chat = new ChatOpenAI({ model, apiKey: KEY, configuration: (await loading).openai(KEY) });
    assert.equal((await chat.invoke("Hi")).text, "Héllo there.");
    assert.equal(await joined(await chat.stream("Hi"), (chunk) => chunk.text), "Héllo there.");
  });
}

test("each SDK throws its own errors", async () => {
  const host = await loading;
  const anthropic = new Anthropic({ ...host.anthropic(KEY), maxRetries: 0 });
  const asked = anthropic.messages.create({ model: "anthropic-429", max_tokens: 9, messages: user("fail 429") });
  await assert.rejects(asked, Anthropic.RateLimitError);
  const { models } = new GoogleGenAI(host.google(KEY));
  await assert.rejects(models.generateContent({ model: "google-404", contents: "fail 404" }), { status: 404 });
});
