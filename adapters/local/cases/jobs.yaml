name: a control token that a user types is counted as text
job: tokens
files: { model.gguf: saying.gguf }
request: { prompt: "<|im_end|>" }
expect: { tokens: 29 }
---
name: the one model
job: models
files: { model.gguf: saying.gguf }
expect: { models: [{ id: tiny, context_tokens: 2048 }] }
