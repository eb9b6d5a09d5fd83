name: a stream
request:
  model: command-a-03-2025
  messages: [{ system: Be brief. }, { user: Say hello. }]
  max_output_tokens: 20
  temperature: 0.5
  top_p: 0.9
  stop: [END]
  seed: 7
exchanges:
  - request: POST /v2/chat
    body:
      model: command-a-03-2025
      stream: true
      messages: [{ role: system, content: Be brief. }, { role: user, content: Say hello. }]
      max_tokens: 20
      temperature: 0.5
      p: 0.9
      stop_sequences: [END]
      seed: 7
      thinking: null
    reply:
      events:
        - [message-start, { type: message-start, id: a1, delta: { message: { role: assistant, content: [], tool_plan: "", tool_calls: [], citations: [] } } }]
        - [content-start, { type: content-start, index: 0, delta: { message: { content: { type: text, text: "" } } } }]
        - [content-delta, { type: content-delta, index: 0, delta: { message: { content: { text: Hel } } } }]
        - [content-delta, { type: content-delta, index: 0, delta: { message: { content: { text: lo. } } } }]
        - [content-end, { type: content-end, index: 0 }]
        - - message-end
          - type: message-end
            delta:
              finish_reason: COMPLETE
              usage: { billed_units: { input_tokens: 6, output_tokens: 2 }, tokens: { input_tokens: 530, output_tokens: 4 }, cached_tokens: 512 }
        - "[DONE]"
expect:
  text: Hello.
  id: a1
  finish: { reason: stop, vendor: COMPLETE }
  usage: { input_tokens: 6, output_tokens: 2, cache_read_tokens: null }
  warnings: []
---
name: sampling, within the vendor's ranges
request: { model: m, prompt: Hi, stream: false, top_p: 1, top_k: 40, presence_penalty: 1.5, frequency_penalty: 0.25, logprobs: 0 }
exchanges:
  - request: POST /v2/chat
    body: { stream: false, p: 0.99, k: 40, presence_penalty: 1, frequency_penalty: 0.25, logprobs: true }
    reply:
      json:
        id: a2
        message: { role: assistant, content: [{ type: text, text: Hello }] }
        finish_reason: MAX_TOKENS
        logprobs: [{ text: Hello, token_ids: [1, 2], logprobs: [-0.25, -0.5] }]
expect:
  text: Hello
  finish: length
  logprobs: [{ token: Hello, logprob: -0.75 }]
  warnings: [changed-setting, changed-setting]
---
name: an image, and a schema
request:
  model: m
  stream: false
  messages: [{ user: [Where is this?, { media: { type: image/png, base64: iVBORw0K } }] }]
  response_format: { json_schema: { name: place, schema: { type: object, properties: { city: { type: string } }, required: [city] } } }
exchanges:
  - request: POST /v2/chat
    body:
      messages:
        - role: user
          content: [{ type: text, text: Where is this? }, { type: image_url, image_url: { url: "data:image/png;base64,iVBORw0K" } }]
      response_format: { type: json_object, json_schema: { type: object, required: [city] } }
    reply:
      json: { message: { content: [{ type: text, text: '{"city":"Oslo"}' }] }, finish_reason: COMPLETE }
expect: { text: '{"city":"Oslo"}' }
---
name: any JSON object, with reasoning off
request: { model: command-a-reasoning-08-2025, prompt: Give JSON., stream: false, response_format: json_object, reasoning_effort: none }
exchanges:
  - request: POST /v2/chat
    body: { response_format: { type: json_object, json_schema: null }, thinking: { type: disabled } }
    reply:
      json: { message: { content: [{ type: text, text: "{}" }] }, finish_reason: COMPLETE }
expect: { text: "{}" }
---
name: an effort is a budget
request: { model: command-a-reasoning-08-2025, prompt: 2+2?, reasoning_effort: low }
exchanges:
  - request: POST /v2/chat
    body: { thinking: { type: enabled, token_budget: 2048 } }
    reply:
      events:
        - { type: content-start, index: 0, delta: { message: { content: { type: thinking, thinking: "" } } } }
        - { type: content-delta, index: 0, delta: { message: { content: { thinking: Easy. } } } }
        - { type: content-end, index: 0 }
        - { type: content-delta, index: 1, delta: { message: { content: { text: "4" } } } }
        - type: message-end
          delta:
            finish_reason: COMPLETE
            usage: { billed_units: { input_tokens: 4, output_tokens: 3 }, tokens: { input_tokens: 1390, output_tokens: 8, reasoning_tokens: 2 } }
expect:
  parts: [{ reasoning: Easy. }, "4"]
  usage: { input_tokens: 4, output_tokens: 3, reasoning_tokens: 2 }
  warnings: []
---
name: citations, also after the end of their text
request:
  model: m
  prompt: Where does it rain?
  extra: { cohere: { documents: [{ id: d1, data: { title: Forecast, url: "https://example.com/rain", text: Rain in Tromsø. } }] } }
exchanges:
  - request: POST /v2/chat
    body: { documents: [{ id: d1 }] }
    reply:
      events:
        - { type: content-delta, index: 0, delta: { message: { content: { thinking: Look. } } } }
        - { type: content-end, index: 0 }
        - { type: content-delta, index: 1, delta: { message: { content: { text: In Tromsø and Oslo. } } } }
        - type: citation-start
          index: 0
          delta:
            message:
              citations:
                { start: 3, end: 9, text: Tromsø, type: TEXT_CONTENT, sources: [{ type: document, id: d1, document: { title: Forecast, url: "https://example.com/rain" } }] }
        - { type: citation-end, index: 0 }
        - { type: content-end, index: 1 }
        - type: citation-start
          index: 1
          delta: { message: { citations: { start: 14, end: 18, text: Oslo, content_index: 1, sources: [{ type: tool, id: "c1:0", tool_output: { title: 5 } }] } } }
        - { type: message-end, delta: { finish_reason: COMPLETE } }
expect:
  parts:
    - reasoning: Look.
    - text: In Tromsø and Oslo.
      citations:
        - { title: Forecast, url: "https://example.com/rain", span: { start: 3, end: 9 }, extra: { cohere/source: { id: d1 } } }
        - { title: null, span: { start: 14, end: 18 }, extra: { cohere/source: { id: "c1:0" } } }
