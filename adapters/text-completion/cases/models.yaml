job: models
exchanges:
  - request: GET /models
    reply: { json: { data: [{ id: base, max_model_len: 4096 }] } }
expect: { models: [{ id: base, context_tokens: 4096 }] }
