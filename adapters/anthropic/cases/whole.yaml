name: a prefill and a schema, under a base URL with /v1
base_url: https://gateway.example/v1
request:
  model: claude-haiku-4-5
  prompt: Capital of Norway?
  prefill: '{"city":'
  stop: [END]
  response_format: { json_schema: { name: place, schema: { type: object, properties: { city: { type: string } } } } }
  stream: false
exchanges:
  - request: POST /messages
    body:
      stream: null
      output_config: { format: { type: json_schema, schema: { additionalProperties: false } } }
      messages:
        - { role: user, content: [{ type: text, text: "Capital of Norway?" }] }
        - { role: assistant, content: [{ type: text, text: '{"city":' }] }
    reply:
      json: { content: [{ type: text, text: '"Oslo"}' }], stop_reason: stop_sequence, stop_sequence: END, usage: { input_tokens: 9, output_tokens: 3 } }
expect:
  text: '"Oslo"}'
  finish: { reason: stop, stop_sequence: END }
  usage: { input_tokens: 9, output_tokens: 3, cache_read_tokens: null }
---
name: a copy of the API that repeats the prefill
request: { model: local, prompt: Capital of Norway?, prefill: "It is ", stream: false }
exchanges:
  - request: POST /v1/messages
    body: { messages: [{ role: user }, { role: assistant, content: It is }] }
    reply: { json: { content: [{ type: text, text: It is Oslo. }], stop_reason: end_turn } }
expect: { text: " Oslo.", warnings: [changed-setting] }
