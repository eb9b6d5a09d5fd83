name: models
job: models
options: { api_version: preview }
exchanges:
  - request: GET /models?api-version=preview
    reply: { json: { data: [{ id: a }, { id: b }] } }
expect: { models: [{ id: a }, { id: b }] }
---
name: tokens
job: tokens
request: { model: m, prompt: Hi, temperature: 1, extra: { openai-responses: { truncation: auto, metadata: {} } } }
exchanges:
  - request: POST /responses/input_tokens
    body: { model: m, input: [{ role: user }], truncation: auto, metadata: null, temperature: null, store: null, stream: null }
    reply: { json: { input_tokens: 8 } }
expect: { tokens: 8 }
---
name: a server that does not count
job: tokens
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /responses/input_tokens
    reply: { status: 404, text: 404 page not found }
expect: { error: unsupported }
