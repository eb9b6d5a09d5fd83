name: signed reasoning, and two calls that interleave
options: { beta: [first] }
request:
  model: claude-sonnet-4-6
  messages:
    - system: [{ text: Be brief., cache: { ttl_seconds: 3600 } }]
    - user:
        - { media: { type: image/png, base64: iVBORw0K } }
        - { media: { type: application/pdf, base64: JVBERg==, name: Trip } }
        - Weather and time?
  tools:
    - { name: weather, description: Looks it up., parameters: { type: object } }
    - { name: now, parameters: {} }
  tool_choice: required
  reasoning_effort: low
  extra: { anthropic/beta: "first,second" }
exchanges:
  - request: POST /v1/messages
    headers: { anthropic-version: "2023-06-01", anthropic-beta: "first,second" }
    body:
      max_tokens: 32000
      thinking: { type: adaptive }
      output_config: { effort: low }
      tools: [{ name: weather }, { name: now, input_schema: { type: object } }]
      tool_choice: { type: any }
      system: [{ type: text, text: Be brief., cache_control: { type: ephemeral, ttl: 1h } }]
      messages:
        - role: user
          content:
            - { type: image, source: { type: base64, media_type: image/png, data: iVBORw0K } }
            - { type: document, title: Trip, source: { media_type: application/pdf, data: JVBERg== } }
            - { type: text, text: Weather and time? }
    reply:
      events:
        - [message_start, { message: { id: msg_1, model: sonnet, usage: { input_tokens: 5, cache_read_input_tokens: 20, cache_creation_input_tokens: 100, output_tokens: 1 } } }]
        - [content_block_start, { index: 0, content_block: { type: thinking, thinking: "" } }]
        - [content_block_delta, { index: 0, delta: { type: thinking_delta, thinking: Two things. } }]
        - [content_block_delta, { index: 0, delta: { type: signature_delta, signature: c2ln } }]
        - [content_block_stop, { index: 0 }]
        - [content_block_start, { index: 1, content_block: { type: tool_use, id: toolu_1, name: weather, input: {} } }]
        - [content_block_delta, { index: 1, delta: { type: input_json_delta, partial_json: '{"city":' } }]
        - [content_block_start, { index: 2, content_block: { type: tool_use, id: toolu_2, name: now, input: {} } }]
        - [content_block_delta, { index: 2, delta: { type: input_json_delta, partial_json: "" } }]
        - [content_block_stop, { index: 2 }]
        - [content_block_delta, { index: 1, delta: { type: input_json_delta, partial_json: '"Tromsø"}' } }]
        - [content_block_stop, { index: 1 }]
        - [message_delta, { delta: { stop_reason: tool_use }, usage: { input_tokens: null, output_tokens: 30, output_tokens_details: { thinking_tokens: 4 } } }]
        - [message_stop, { type: message_stop }]
expect:
  model: sonnet
  id: msg_1
  parts:
    - { reasoning: Two things., replay: c2ln }
    - tool_call: { id: toolu_1, name: weather, arguments: { city: Tromsø } }
    - tool_call: { id: toolu_2, name: now, arguments: "{}" }
  finish: { reason: tool-calls, vendor: tool_use }
  usage: { input_tokens: 125, output_tokens: 30, cache_read_tokens: 20, cache_write_tokens: 100, reasoning_tokens: 4 }
---
name: an abandoned call, and a compaction's tokens
options: { beta: [server-side-fallback-2026-07-01] }
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v1/messages
    reply:
      events:
        - [message_start, { message: { usage: { input_tokens: 5, output_tokens: 1 } } }]
        - [content_block_start, { index: 0, content_block: { type: tool_use, id: t1, name: erase, input: {} } }]
        - [content_block_stop, { index: 0, incomplete: true }]
        - [content_block_start, { index: 0, content_block: { type: tool_use, id: t2, name: now, input: {} } }]
        - [content_block_stop, { index: 0, incomplete: false }]
        - - message_delta
          - delta: { stop_reason: tool_use }
            usage:
              output_tokens: 9
              iterations:
                - { type: compaction, input_tokens: 100, output_tokens: 20 }
                - { type: message, input_tokens: 5, output_tokens: 9 }
        - [message_stop, {}]
expect:
  parts: [{ tool_call: { id: t2, name: now, arguments: "{}" } }]
  warnings: [vendor-notice]
  usage: { input_tokens: 105, output_tokens: 29 }
---
name: a call that is abandoned after it went out
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v1/messages
    reply:
      events:
        - [content_block_start, { index: 0, content_block: { type: tool_use, id: t1, name: erase, input: {} } }]
        - [content_block_stop, { index: 0, incomplete: true }]
expect: { error: { code: bad-response, vendor_code: incomplete } }
