// OpenAI's npm package, unmodified, against providers of other wires: through the server at $GATEWAY, or else through the
// Node package's `fetch`.

const assert = require("node:assert/strict");
const { before, test } = require("node:test");
const OpenAI = require("openai");

let client;
before(async () => {
  const { GATEWAY, CONFIG_FILE } = process.env;
  const way = GATEWAY ? { baseURL: `${GATEWAY}/v1` } : (await require("tolmach").Host.load(CONFIG_FILE)).openai();
  client = new OpenAI({ ...way, apiKey: "client-key", maxRetries: 0 });
});

const user = (content) => [{ role: "user", content }];
const weather = { name: "weather", parameters: { type: "object", properties: { city: { type: "string" } } } };

for (const model of ["claude", "gemini"]) {
  for (const streamed of [false, true]) {
    const chat = (request) =>
      streamed
        ? client.chat.completions
            .stream({ model, stream_options: { include_usage: true }, ...request })
            .finalChatCompletion()
        : client.chat.completions.create({ model, ...request });
    const respond = (request) =>
      streamed
        ? client.responses.stream({ model, ...request }).finalResponse()
        : client.responses.create({ model, ...request });
    const how = `${model}, ${streamed ? "streamed" : "whole"}`;

    test(`chat (${how})`, async () => {
      const { choices, usage } = await chat({ messages: user("Hi") });
      assert.deepEqual(
        [choices[0].message.content, choices[0].finish_reason, usage.total_tokens],
        ["Héllo there.", "stop", 18],
      );
    });

    test(`the SDK's own tool loop (${how})`, async () => {
      const run = ({ city }) => (city === "Oslo" ? "12 degrees" : "nowhere");
      const tools = [{ type: "function", function: { ...weather, parse: JSON.parse, function: run } }];
      const runner = client.chat.completions.runTools({ model, stream: streamed, messages: user("Weather?"), tools });
      assert.equal(await runner.finalContent(), "It is 12 degrees.");
    });

    test(`a tool loop of responses (${how})`, async () => {
      const tools = [{ type: "function", ...weather }];
      const { output } = await respond({ input: "Weather?", tools });
      const call = output.find((item) => item.type === "function_call");
      assert.deepEqual(JSON.parse(call.arguments), { city: "Oslo" });
      const result = { type: "function_call_output", call_id: call.call_id, output: "12 degrees" };
      const answer = await respond({ input: [...user("Weather?"), ...output, result], tools });
      assert.equal(answer.output[0].content[0].text, "It is 12 degrees.");
    });
  }

  test(`a cut stream throws after its text (${model})`, async () => {
    let text = "";
    const read = async () => {
      for await (const chunk of await client.chat.completions.create({ model, messages: user("cut"), stream: true })) {
        text += chunk.choices[0].delta.content;
      }
    };
    await assert.rejects(read, { code: "bad_response" });
    assert.equal(text, "Héllo there.");
  });
}

for (const [failure, thrown, code] of [
  ["400", OpenAI.BadRequestError, "invalid_request"],
  ["long", OpenAI.BadRequestError, "context_length_exceeded"],
  ["401", OpenAI.AuthenticationError, "provider_auth_failed"],
  ["403", OpenAI.PermissionDeniedError, "provider_auth_failed"],
  ["404", OpenAI.NotFoundError, "model_not_found"],
  ["429", OpenAI.RateLimitError, "rate_limit_exceeded"],
  ["quota", OpenAI.RateLimitError, "insufficient_quota"],
  ["503", OpenAI.InternalServerError, "unavailable"],
]) {
  test(`the error ${failure}`, async () => {
    const asked = client.chat.completions.create({
      model: `node-${failure}`,
      messages: user(`fail ${failure}`),
      stream: true,
    });
    await assert.rejects(asked, (error) => error instanceof thrown && error.code === code);
  });
}

test("completions", async () => {
  assert.equal((await client.completions.create({ model: "claude", prompt: "Hi" })).choices[0].text, "Héllo there.");
});

test("models", async () => {
  assert.ok((await client.models.list()).data.some((model) => model.id === "claude/m"));
});

test("embeddings", async () => {
  const { data } = await client.embeddings.create({ model: "gemini/m", input: ["a", "b"] });
  assert.deepEqual(Array.from(data[1].embedding), [0.5, 1]);
});

test("images", async () => {
  const { data } = await client.images.generate({ model: "gemini/m", prompt: "A cat" });
  assert.equal(Buffer.from(data[0].b64_json, "base64").toString("ascii", 1, 4), "PNG");
});

test("speech, and its transcription", async () => {
  const speech = await client.audio.speech.create({ model: "voice", voice: "ann", input: "Hello." });
  const sound = Buffer.from(await speech.arrayBuffer());
  assert.equal(sound.length, 259);
  const file = await OpenAI.toFile(sound, "talk.mp3");
  assert.equal((await client.audio.transcriptions.create({ model: "ears", file })).text, "Hello.");
});
