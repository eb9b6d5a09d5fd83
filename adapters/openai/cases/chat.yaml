name: a stream with media in
request:
  model: gpt-5
  max_output_tokens: 64
  response_format: json_object
  messages:
    - system: Answer in JSON.
    - user:
        - Where is this?
        - media: { type: image/png, base64: iVBORw0K }
        - media: { type: audio/wav, base64: UklGRg== }
        - media: { type: application/pdf, text: "%PDF", name: map.pdf }
exchanges:
  - request: POST /chat/completions
    body:
      model: gpt-5
      stream: true
      stream_options: { include_usage: true }
      max_completion_tokens: 64
      temperature: null
      response_format: { type: json_object }
      messages:
        - { role: system, content: Answer in JSON. }
        - role: user
          content:
            - { type: text, text: Where is this? }
            - { type: image_url, image_url: { url: "data:image/png;base64,iVBORw0K" } }
            - { type: input_audio, input_audio: { data: UklGRg==, format: wav } }
            - { type: file, file: { filename: map.pdf, file_data: "data:application/pdf;base64,JVBERg==" } }
    reply:
      events:
        - { id: c1, model: gpt-5-2025, choices: [{ delta: { role: assistant, content: '{"city":' } }] }
        - choices: [{ delta: { content: '"Tromsø"}' } }]
        - choices: [{ delta: {}, finish_reason: stop }]
        - { choices: [], usage: { prompt_tokens: 90, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 64 } } }
        - "[DONE]"
expect:
  id: c1
  model: gpt-5-2025
  text: '{"city":"Tromsø"}'
  finish: { reason: stop, vendor: stop }
  usage: { input_tokens: 90, output_tokens: 7, cache_read_tokens: 64, reasoning_tokens: null }
---
name: interleaved calls after reasoning
request:
  model: gpt-5
  reasoning_effort: low
  tools: [{ name: weather, parameters: { type: object }, strict: true }]
  tool_choice: required
  messages:
    - user: Compare three cities.
    - assistant: { tool_call: { id: call_0, name: weather, arguments: { city: Bergen } } }
    - user: { tool_result: { call_id: call_0, output: Rain } }
exchanges:
  - request: POST /chat/completions
    body:
      reasoning_effort: low
      tool_choice: required
      tools: [{ type: function, function: { name: weather, parameters: { type: object }, strict: true } }]
      messages:
        - role: user
        - { role: assistant, tool_calls: [{ id: call_0, function: { name: weather, arguments: { city: Bergen } } }] }
        - { role: tool, tool_call_id: call_0, content: Rain }
    reply:
      events:
        - choices: [{ delta: { reasoning_content: Two are left. } }]
        - choices: [{ delta: { tool_calls: [{ index: 0, id: call_1, function: { name: weather, arguments: '{"city":' } }] } }]
        - choices: [{ delta: { tool_calls: [{ index: 1, id: call_2, function: { name: weather, arguments: '{"city":' } }] } }]
        - choices: [{ delta: { tool_calls: [{ index: 0, function: { arguments: '"Oslo"}' } }] } }]
        - choices: [{ delta: { tool_calls: [{ index: 1, function: { arguments: '"Bodø"}' } }] } }]
        - choices: [{ delta: {}, finish_reason: tool_calls }]
        - "[DONE]"
expect:
  reasoning: Two are left.
  tool_calls:
    - { id: call_1, name: weather, arguments: { city: Oslo } }
    - { id: call_2, name: weather, arguments: { city: Bodø } }
  finish: tool-calls
---
name: a whole reply from a server with more features
options: { prefill: prefix, cache_hints: true, video_input: true }
request:
  model: m
  stream: false
  prefill: "{"
  response_format: { json_schema: { name: place, schema: { type: object, properties: { city: { type: string } }, required: [city] }, strict: true } }
  messages:
    - user: [{ text: Where?, cache: {} }, { media: { type: video/mp4, url: "https://films.example/a.mp4" } }]
exchanges:
  - request: POST /chat/completions
    body:
      stream: null
      response_format: { type: json_schema, json_schema: { name: place, schema: { type: object }, strict: true } }
      messages:
        - content:
            - { text: Where?, cache_control: { type: ephemeral } }
            - video_url: { url: "https://films.example/a.mp4" }
        - { role: assistant, content: "{", prefix: true }
    reply:
      json: { choices: [{ message: { role: assistant, content: '"city":' }, finish_reason: length }] }
expect: { text: '"city":', finish: length, usage: { input_tokens: null } }
---
name: samplers, log probabilities and a citation's offsets
options: { has: [top-k, min-p, repetition-penalty], repetition_penalty_field: repeat_penalty, body: { top_k: 40 } }
request:
  model: m
  prompt: Hi
  top_k: 5
  min_p: 0.1
  presence_penalty: 0.2
  frequency_penalty: 0.3
  repetition_penalty: 1.1
  logit_bias: { "13": -100 }
  logprobs: 1
exchanges:
  - request: POST /chat/completions
    body:
      top_k: 5
      min_p: 0.1
      presence_penalty: 0.2
      frequency_penalty: 0.3
      repeat_penalty: 1.1
      logit_bias: { "13": -100 }
      logprobs: true
      top_logprobs: 1
    reply:
      events:
        - choices:
            - delta: { content: Hé }
              logprobs: { content: [{ token: Hé, logprob: -0.5, top_logprobs: [{ token: Ho, logprob: -1.5 }] }] }
        - choices:
            - delta:
                content: llo
                annotations: [{ url_citation: { url: "https://example.com", start_index: 1, end_index: 3 } }]
              logprobs: { content: [{ token: llo, logprob: -0.25, bytes: [108, 108, 111] }] }
              finish_reason: stop
        - "[DONE]"
expect:
  parts: [{ text: Héllo, citations: [{ span: { start: 1, end: 3 } }] }]
  logprobs: [{ token: Hé, logprob: -0.5, top_logprobs: [{ token: Ho }] }, { token: llo, bytes: [108, 108, 111] }]
  warnings: []
