name: inside a 200
request: { model: gpt-5, prompt: Hi }
exchanges:
  - request: POST /chat/completions
    reply:
      events:
        - choices: [{ delta: { content: Hel } }]
        - error: { type: server_error, message: The server had an error. }
expect: { text: Hel, error: { code: unavailable, message: The server had an error. } }
---
name: no money, though the status says to slow down
request: { model: gpt-5, prompt: Hi }
exchanges:
  - request: POST /chat/completions
    reply:
      status: 429
      headers: { x-request-id: req_1 }
      json: { error: { code: insufficient_quota, message: You exceeded your current quota. } }
expect:
  error: { code: quota, http_status: 429, vendor_code: insufficient_quota, request_id: req_1 }
---
name: wrong options
options: { jobs: [sing], prefill_path: beta }
expect: { problems: [options.jobs, options.prefill_path] }
