name: a picture, reasoning that resumes, and two calls
options: { parameters: { num_ctx: 8192, temperature: 1 }, keep_alive: 5m }
request:
  model: m
  messages: [{ user: [Weather here?, { media: { type: image/png, base64: iVBORw0K } }] }]
  tools: [{ name: weather, parameters: { type: object } }]
  temperature: 0.5
  reasoning_effort: minimal
exchanges:
  - request: POST /api/show
    reply: { json: { capabilities: [completion, vision, tools] } }
  - request: POST /api/chat
    body:
      truncate: false
      shift: null
      keep_alive: 5m
      think: low
      options: { num_ctx: 8192, temperature: 0.5 }
      tools: [{ type: function, function: { name: weather } }]
      messages: [{ role: user, content: Weather here?, images: [iVBORw0K] }]
    reply:
      lines:
        - { model: m, message: { content: "", thinking: A fjord. }, done: false }
        - { model: m, message: { content: "", tool_calls: [{ id: a, function: { name: weather, arguments: { city: Tromsø } } }] }, done: false }
        - { model: m, message: { content: "", thinking: Or not. }, done: false }
        - { model: m, message: { content: "", tool_calls: [{ id: b, function: { name: weather, arguments: null } }] }, done: false }
        - { model: m, message: { content: "" }, done: true, done_reason: stop, prompt_eval_count: 12, eval_count: 9 }
expect:
  reasoning: "A fjord.\n\nOr not."
  tool_calls: [{ id: a, name: weather, arguments: { city: Tromsø } }, { id: b, name: weather, arguments: "{}" }]
  finish: { reason: tool-calls, vendor: stop }
  usage: { input_tokens: 12, output_tokens: 9 }
---
name: a whole answer by a schema
request: { model: m, prompt: Capital?, stream: false, response_format: { json_schema: { name: place, schema: { type: object } } } }
exchanges:
  - request: POST /api/chat
    body: { stream: false, format: { type: object }, options: null, think: null }
    reply: { json: { model: m, message: { content: "{}" }, done: true, done_reason: length, eval_count: 2 } }
expect: { text: "{}", finish: length, usage: { input_tokens: null, output_tokens: 2 } }
---
name: a raw prompt, continued as JSON
request: { model: m, raw_prompt: "data = ", response_format: json_object }
exchanges:
  - request: POST /api/generate
    body: { prompt: "data = ", raw: true, format: json, truncate: false }
    reply: { lines: [{ model: m, response: "{", done: false }, { model: m, response: "}", done: true, done_reason: stop }] }
expect: { text: "{}", finish: stop }
---
name: filling in the middle, with samplers and log probabilities
request: { model: m, raw_prompt: "f(", suffix: ")", stream: false, min_p: 0.1, repetition_penalty: 1.1, logprobs: 1 }
exchanges:
  - request: POST /api/generate
    body: { suffix: ")", raw: false, logprobs: true, top_logprobs: 1, options: { min_p: 0.1, repeat_penalty: 1.1 } }
    reply: { json: { response: x, done: true, logprobs: [{ token: x, logprob: -0.5 }] } }
expect: { text: x, logprobs: [{ token: x, logprob: -0.5 }] }
