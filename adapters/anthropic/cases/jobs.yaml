name: models on two pages
job: models
exchanges:
  - request: GET /v1/models?limit=1000
    reply:
      json:
        data: [{ id: claude-opus-5, display_name: Opus, max_input_tokens: 200000, max_tokens: 64000, capabilities: { image_input: { supported: false } } }]
        has_more: true
        last_id: claude-opus-5
  - request: GET /v1/models?after_id=claude-opus-5
    reply: { json: { data: [{ id: old }], has_more: false, last_id: old } }
expect:
  models:
    - id: claude-opus-5
      name: Opus
      context_tokens: 200000
      max_output_tokens: 64000
      capabilities: [streaming, tools, parallel-tools, tool-choice, document-input, json-schema, reasoning, cache-hints, top-k]
    - { id: old, capabilities: null }
---
name: a count
job: tokens
request: { model: m, prompt: Hi, max_output_tokens: 5, extra: { anthropic: { metadata: { user_id: ann } } } }
exchanges:
  - request: POST /v1/messages/count_tokens
    body: { model: m, max_tokens: null, stream: null, metadata: null }
    reply: { json: { input_tokens: 8 } }
expect: { tokens: 8 }
