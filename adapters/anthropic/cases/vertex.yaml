name: on Vertex AI the model is in the path, and the version in the body
options: { vertex: true }
request: { model: m@20261001, prompt: Hi, stream: false }
exchanges:
  - request: POST /models/m@20261001:rawPredict
    body: { model: null, anthropic_version: vertex-2023-10-16 }
    reply:
      json: { content: [{ type: text, text: Hello }], stop_reason: end_turn, usage: { input_tokens: 9, output_tokens: 3 } }
expect: { text: Hello }
---
name: a later version keeps its name on Vertex AI
job: tokens
options: { vertex: true, version: "2026-10-21" }
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /models/count-tokens:rawPredict
    body: { model: m, anthropic_version: "2026-10-21" }
    reply: { json: { input_tokens: 6 } }
expect: { tokens: 6 }
---
name: a model's name can't change the path on Vertex AI
options: { vertex: true }
request: { model: ../m, prompt: Hi }
expect: { error: model-not-found }
