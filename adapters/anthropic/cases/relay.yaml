name: messages
relay: { endpoint: anthropic/messages, model: m, stream: true, headers: { anthropic-beta: new-thing } }
request: { model: m, stream: true, max_tokens: 100, new_field: [1], messages: [{ role: user, content: Hi }] }
exchanges:
  - request: POST /v1/messages
    headers: { anthropic-beta: new-thing }
    body: { model: m, max_tokens: 100, new_field: [1] }
    reply:
      events:
        - [message_start, { type: message_start, message: { id: msg_1, model: m-1, usage: { input_tokens: 3 } } }]
        - [content_block_start, { type: content_block_start, index: 0, content_block: { type: text, text: "" } }]
        - [content_block_delta, { type: content_block_delta, index: 0, delta: { type: text_delta, text: Hello } }]
        - [content_block_stop, { type: content_block_stop, index: 0 }]
        - [message_delta, { type: message_delta, delta: { stop_reason: end_turn }, usage: { output_tokens: 2 } }]
        - [message_stop, { type: message_stop }]
expect:
  relayed: [{ message: { id: msg_1 } }, {}, { delta: { text: Hello } }, {}, {}, { type: message_stop }]
  finish: stop
  usage: { input_tokens: 3, output_tokens: 2 }
---
name: a count
job: tokens
relay: { endpoint: anthropic/count-tokens, model: m }
request: { model: m, messages: [{ role: user, content: Hi }] }
exchanges:
  - request: POST /v1/messages/count_tokens
    body: { model: m, max_tokens: null }
    reply: { json: { input_tokens: 8 } }
expect:
  relayed: { input_tokens: 8 }
