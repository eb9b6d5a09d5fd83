name: models
job: models
expect: { models: [{ id: echo }] }
---
name: tokens
job: tokens
request: { prompt: one two three }
expect: { tokens: 3 }
---
name: speech
job: speech
request: { text: Hello., format: mp3 }
expect: { media: [{ type: audio/wav }], warnings: [changed-setting] }
---
name: transcription
job: transcription
request: { audio: { type: audio/mpeg, text: sound } }
expect: { text: 5 bytes of audio/mpeg, language: en }
---
name: image
job: image
request: { prompt: Again, count: 2, inputs: [{ type: image/png, text: picture }] }
expect: { media: [{ text: picture }, { text: picture }] }
---
name: embedding
job: embedding
request: { inputs: [word, ""], dimensions: 1 }
expect: { embeddings: [[1], [0]] }
---
name: rerank
job: rerank
request: { query: Red fox?, documents: [A dog., A fox., "A red, red fox."], top_n: 2 }
expect: { ranking: [{ index: 2, score: 1 }, { index: 1, score: 0.5 }] }
