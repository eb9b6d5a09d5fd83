name: a prefill and a schema
request:
  model: acme.lite-v1:0
  prompt: Capital of Norway?
  prefill: '{"city":'
  max_output_tokens: 3
  response_format: { json_schema: { name: place, schema: { type: object, properties: { city: { type: string } } } } }
  stream: false
exchanges:
  - request: POST /model/acme.lite-v1%3A0/converse
    body:
      inferenceConfig: { maxTokens: 3 }
      outputConfig:
        textFormat:
          type: json_schema
          structure:
            jsonSchema: { name: place, schema: '{"type":"object","properties":{"city":{"type":"string"}},"additionalProperties":false}' }
      messages: [{ role: user }, { role: assistant, content: [{ text: '{"city":' }] }]
    reply:
      json: { output: { message: { content: [{ text: '"Os' }] } }, stopReason: max_tokens, usage: { inputTokens: 9, outputTokens: 3 } }
expect: { text: '"Os', finish: length, usage: { input_tokens: 9, output_tokens: 3 } }
---
name: Claude's own field for top-k
request: { model: anthropic.claude-haiku-4-5, prompt: Hi, top_k: 5, stream: false }
exchanges:
  - request: POST /model/anthropic.claude-haiku-4-5/converse
    body: { additionalModelRequestFields: { top_k: 5 } }
    reply:
      json: { output: { message: { content: [{ text: Hello }] } }, stopReason: end_turn }
expect: { text: Hello, finish: stop }
