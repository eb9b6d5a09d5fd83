name: a stream
relay: { endpoint: gemini/stream-generate-content, model: m, stream: true }
request: { newField: [1], contents: [{ parts: [{ text: Hi }] }] }
exchanges:
  - request: POST /models/m:streamGenerateContent?alt=sse
    body: { newField: [1], contents: [{ parts: [{ text: Hi }] }] }
    reply:
      events:
        - { candidates: [{ content: { parts: [{ text: Hel }] } }] }
        - candidates: [{ content: { parts: [{ text: lo }] }, finishReason: STOP }]
          usageMetadata: { promptTokenCount: 3, candidatesTokenCount: 2 }
expect:
  relayed: [{ candidates: [{ content: { parts: [{ text: Hel }] } }] }, { candidates: [{ finishReason: STOP }] }]
  finish: stop
  usage: { input_tokens: 3, output_tokens: 2 }
---
name: a whole answer
relay: { endpoint: gemini/generate-content, model: m }
request: { contents: [{ parts: [{ text: Hi }] }] }
exchanges:
  - request: POST /models/m:generateContent
    reply: { json: { candidates: [{ content: { parts: [{ text: Hello }] }, finishReason: MAX_TOKENS }] } }
expect:
  relayed: { candidates: [{ content: { parts: [{ text: Hello }] } }] }
  finish: length
---
name: a count
job: tokens
relay: { endpoint: gemini/count-tokens, model: m }
request: { contents: [{ parts: [{ text: Hi }] }] }
exchanges:
  - request: POST /models/m:countTokens
    reply: { json: { totalTokens: 8 } }
expect:
  relayed: { totalTokens: 8 }
---
name: one vector
job: embedding
relay: { endpoint: gemini/embed-content, model: m }
request: { content: { parts: [{ text: Hi }] } }
exchanges:
  - request: POST /models/m:embedContent
    reply: { json: { embedding: { values: [0.5] }, usageMetadata: { promptTokenCount: 1 } } }
expect:
  relayed: { embedding: { values: [0.5] } }
  usage: { input_tokens: 1 }
---
name: several vectors
job: embedding
relay: { endpoint: gemini/batch-embed-contents, model: m }
request: { requests: [{ model: models/m, content: { parts: [{ text: Hi }] } }] }
exchanges:
  - request: POST /models/m:batchEmbedContents
    reply: { json: { embeddings: [{ values: [0.5] }] } }
expect:
  relayed: { embeddings: [{ values: [0.5] }] }
