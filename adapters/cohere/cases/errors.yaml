name: an error at the end of a stream
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v2/chat
    reply:
      events:
        - { type: content-delta, index: 0, delta: { message: { content: { text: Hel } } } }
        - { type: message-end, delta: { finish_reason: ERROR, error: internal server error } }
expect: { error: { code: unavailable, message: internal server error } }
---
name: a whole answer that ran out of time
request: { model: m, prompt: Hi, stream: false }
exchanges:
  - request: POST /v2/chat
    reply: { json: { message: { content: [{ type: text, text: Hel }] }, finish_reason: TIMEOUT } }
expect: { error: timeout, text: "" }
---
name: too long
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v2/chat
    reply: { status: 400, json: { id: e1, message: "too many tokens: size limit exceeded by 120 tokens" } }
expect: { error: context-length }
---
name: a trial key's month is used up
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v2/chat
    reply: { status: 429, json: { message: "You are using a Trial key, which is limited to 1000 API calls / month." } }
expect: { error: quota }
---
name: an invalid token
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v2/chat
    reply: { status: 498, json: { message: invalid token } }
expect: { error: auth }
