# The models are those of tests/tiny-model, in which a prompt's token is a byte.
name: a chat
files: { model.gguf: saying.gguf }
request:
  messages: [{ system: Be brief. }, { user: What is the capital of France? }]
expect: { text: Paris., finish: stop, model: tiny, usage: { input_tokens: 68, output_tokens: 2 } }
---
name: a prefill is part of the prompt
files: { model.gguf: saying.gguf }
request: { prompt: Hi, prefill: "It is " }
expect: { text: Paris., usage: { input_tokens: 27 } }
---
name: a raw prompt, cut short
files: { model.gguf: endless.gguf }
request: { raw_prompt: "<|im_start|>Sing", max_output_tokens: 3 }
expect: { text: "la la la ", finish: length, usage: { input_tokens: 5, output_tokens: 3 } }
---
name: a stop sequence across tokens
files: { model.gguf: endless.gguf }
request: { prompt: Sing, stop: ["a la"], temperature: 0.8, top_p: 0.9, seed: 1, extra: { local: { top_k: 5, min_p: 0.1 } } }
expect: { text: l, finish: { reason: stop, stop_sequence: a la }, warnings: [] }
---
name: a prompt that doesn't fit
files: { model.gguf: saying.gguf }
options: { context_tokens: 16 }
request: { prompt: What is the capital of France? }
expect: { error: context-length }
---
name: no model
request: { prompt: Hi }
expect: { error: model-not-found }
---
name: a sampler out of its range
options: { samplers: { min_p: 2 } }
request: { prompt: Hi }
expect: { problems: [options.samplers.min_p] }
---
name: samplers and log probabilities
files: { model.gguf: saying.gguf }
request:
  prompt: Hi
  prefill: "It is "
  top_k: 5
  min_p: 0.1
  presence_penalty: 0.1
  frequency_penalty: 0.1
  repetition_penalty: 1.1
  logit_bias: { "65": -100 }
  logprobs: 1
expect: { text: Paris., logprobs: [{ token: Paris., top_logprobs: [{ token: Paris. }] }], warnings: [] }
