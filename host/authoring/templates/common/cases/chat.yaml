# What the caller asks, what the vendor must get, what it replies, and what the caller must get.
name: a stream
request:
  model: small
  temperature: 0.5
  messages:
    - system: Be brief.
    - user: Say hello.
exchanges:
  - request: POST /chat/completions
    body:
      model: small
      temperature: 0.5
      max_tokens: null
      messages: [{ role: system, content: Be brief. }, { role: user, content: Say hello. }]
    reply:
      events:
        - choices: [{ delta: { content: Hello } }]
        - choices: [{ delta: { content: " wörld." } }]
        - choices: [{ delta: {}, finish_reason: stop }]
        - usage: { prompt_tokens: 9, completion_tokens: 3 }
        - "[DONE]"
expect:
  text: Hello wörld.
  finish: stop
  usage: { input_tokens: 9, output_tokens: 3 }
---
name: an error inside a 200
request: { model: small, prompt: Say hello. }
exchanges:
  - request: POST /chat/completions
    reply:
      events:
        - choices: [{ delta: { content: Hel } }]
        - error: { type: server_error, message: The server is overloaded. }
expect:
  error: { code: unavailable, message: The server is overloaded. }
