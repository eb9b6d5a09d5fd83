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
      messages: [{ role: user, content: Capital of Norway? }, { role: assistant, content: '{"city":' }]
    reply:
      json: { content: [{ type: text, text: '"Oslo"}' }], stop_reason: stop_sequence, stop_sequence: END, usage: { input_tokens: 9, output_tokens: 3 } }
expect:
  text: '"Oslo"}'
  finish: { reason: stop, stop_sequence: END }
  usage: { input_tokens: 9, output_tokens: 3, cache_read_tokens: null }
