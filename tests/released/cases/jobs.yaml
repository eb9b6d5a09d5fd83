{ job: text, request: { model: a, prompt: Hi }, expect: { id: a, finish: other } }
---
{ job: speech, request: { model: b, text: Hi }, expect: { id: b } }
---
{ job: transcription, request: { model: c, audio: { type: audio/wav, text: sound } }, expect: { id: c } }
---
{ job: image, request: { model: d, prompt: Hi }, expect: { id: d } }
---
{ job: embedding, request: { model: e, inputs: [Hi] }, expect: { id: e, embeddings: [[0.5]] } }
---
{ job: models, expect: { models: [{ id: m, context_tokens: 8 }] } }
---
{ job: tokens, request: { prompt: Hi }, expect: { tokens: 1 } }
