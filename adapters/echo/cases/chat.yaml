name: it repeats the words and passes over media
request:
  response_format: json_object
  prefill: "You said: "
  messages:
    - user:
        - one two three
        - media: { type: image/png, text: picture }
        - media: { type: audio/wav, text: sound }
        - media: { type: video/mp4, text: film }
        - media: { type: application/pdf, text: paper }
expect: { text: one two three, finish: stop, usage: { input_tokens: 5, output_tokens: 3 } }
---
name: a raw prompt, cut short
request:
  raw_prompt: one two three
  max_output_tokens: 2
  response_format: { json_schema: { name: any, schema: {} } }
expect: { finish: length, usage: { output_tokens: 2 } }
---
name: a script
options:
  replies:
    - reasoning: Both, then.
      tool_calls: [{ name: weather, arguments: { city: Oslo } }, { name: weather, id: second }]
request: { prompt: Hi, tools: [{ name: weather }], tool_choice: required }
expect:
  reasoning: Both, then.
  tool_calls: [{ name: weather, arguments: { city: Oslo } }, { id: second, arguments: "{}" }]
  finish: tool-calls
---
name: a scripted failure
options: { replies: [{ text: So far, error: { code: rate-limit, retry_after_ms: 250 } }] }
request: { prompt: Hi }
expect: { text: So far, error: { code: rate-limit, retry_after_ms: 250 } }
