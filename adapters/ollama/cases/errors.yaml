name: a failure in mid-stream
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /api/chat
    reply: { lines: [{ model: m, message: { content: Hel }, done: false }, { error: the model runner has stopped }] }
expect: { error: unavailable }
---
name: a prompt that is too long
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /api/chat
    reply: { status: 400, json: { error: the input length exceeds the context length } }
expect: { error: context-length }
---
name: a picture that the server would drop
request: { model: m, messages: [{ user: [{ media: { type: image/png, base64: iVBORw0K } }] }] }
exchanges:
  - request: POST /api/show
    reply: { json: { capabilities: [completion] } }
expect: { error: unsupported }
---
name: wrong settings
options: { parameters: 8192, keep_alive: true }
expect: { problems: [options.parameters, options.keep_alive] }
