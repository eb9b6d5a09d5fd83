name: the installed models
job: models
exchanges:
  - request: GET /api/tags
    reply: { json: { models: [{ name: "b:latest" }, { name: "a:7b", details: { family: llama } }] } }
expect: { models: [{ id: "b:latest" }, { id: "a:7b" }] }
---
name: vectors
job: embedding
request: { model: e, inputs: [one, two], dimensions: 2 }
exchanges:
  - request: POST /api/embed
    body: { model: e, input: [one, two], dimensions: 2, truncate: false }
    reply: { json: { model: e, embeddings: [[0.5, 1], [-1, 0.25]], prompt_eval_count: 2 } }
expect: { embeddings: [[0.5, 1], [-1, 0.25]], usage: { input_tokens: 2 } }
