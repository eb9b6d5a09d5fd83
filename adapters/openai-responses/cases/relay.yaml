name: a stream
relay: { endpoint: openai/responses, model: m, stream: true }
request: { model: m, stream: true, new_field: [1], input: Hi }
exchanges:
  - request: POST /responses
    body: { model: m, new_field: [1], input: Hi }
    reply:
      events:
        - [response.created, { type: response.created, response: { id: resp_1, model: m-1, status: in_progress } }]
        - [response.output_text.delta, { type: response.output_text.delta, output_index: 0, delta: Hello }]
        - - response.completed
          - type: response.completed
            response: { id: resp_1, status: completed, output: [], usage: { input_tokens: 3, output_tokens: 2 } }
expect:
  relayed: [{ response: { id: resp_1 } }, { delta: Hello }, { type: response.completed }]
  finish: stop
  usage: { input_tokens: 3, output_tokens: 2 }
---
name: a compaction
relay: { endpoint: openai/responses-compact, model: m }
request: { model: m, input: Hi }
exchanges:
  - request: POST /responses/compact
    reply: { json: { output: [{ type: compaction, encrypted_content: sealed }], usage: { input_tokens: 3, output_tokens: 2 } } }
expect:
  relayed: { output: [{ encrypted_content: sealed }] }
  usage: { input_tokens: 3, output_tokens: 2 }
---
name: a count
job: tokens
relay: { endpoint: openai/responses-input-tokens, model: m }
request: { model: m, input: Hi }
exchanges:
  - request: POST /responses/input_tokens
    reply: { json: { object: response.input_tokens, input_tokens: 8 } }
expect:
  relayed: { input_tokens: 8 }
