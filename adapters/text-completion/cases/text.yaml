name: a chat with a prefill and samplers
options: { samplers: { min_p: 0.1, temperature: 1 } }
request: { model: m, prompt: Hi, prefill: Well, temperature: 0.5, stop: [END] }
exchanges:
  - request: POST /completions
    body:
      prompt: "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nWell"
      stop: [END, "<|im_end|>"]
      min_p: 0.1
      temperature: 0.5
      stream_options: { include_usage: true }
    reply:
      events:
        - { id: c1, model: m, choices: [{ text: ", hé", finish_reason: null }], usage: { prompt_tokens: 0, completion_tokens: 0 } }
        - { id: c1, model: m, choices: [{ text: llo., finish_reason: stop }] }
        - { choices: [], usage: { prompt_tokens: 9, completion_tokens: 2 } }
        - "[DONE]"
expect: { text: ", héllo.", id: c1, finish: stop, usage: { input_tokens: 9, output_tokens: 2 } }
---
name: a raw prompt, which no template touches
options: { stop: [TURN] }
request: { raw_prompt: "{{ Once }}", stream: false, max_output_tokens: 1 }
exchanges:
  - request: POST /completions
    body: { prompt: "{{ Once }}", max_tokens: 1, model: null, stop: null, stream: null }
    reply: { json: { choices: [{ index: 0, text: " upon", finish_reason: length }] } }
expect: { text: " upon", finish: length, usage: { input_tokens: null } }
---
name: a template of one's own
options:
  template: "{% for m in messages %}{{ m.role.upper() }}> {{ m.content }}{{ eos_token }}{% endfor %}"
  variables: { eos_token: </s> }
  stop: [USER>]
request: { prompt: Hi, stream: false }
exchanges:
  - request: POST /completions
    body: { prompt: USER> Hi</s>, stop: [USER>] }
    reply: { json: { choices: [{ text: Yes., finish_reason: stop }] } }
expect: { text: Yes. }
---
name: filling in the middle, with samplers and log probabilities
request: { raw_prompt: "f(", suffix: ")", stream: false, top_k: 5, repetition_penalty: 1.1, logprobs: 2 }
exchanges:
  - request: POST /completions
    body: { prompt: "f(", suffix: ")", top_k: 5, repetition_penalty: 1.1, repeat_penalty: 1.1, logprobs: 2 }
    reply:
      json:
        choices:
          - text: x
            finish_reason: stop
            logprobs: { tokens: [x], token_logprobs: [-0.5], top_logprobs: [{ a: -1.5, x: -0.5 }] }
expect: { text: x, logprobs: [{ token: x, logprob: -0.5, top_logprobs: [{ token: x }, { token: a }] }] }
