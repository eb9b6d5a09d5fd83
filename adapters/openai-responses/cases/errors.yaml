name: a failed response
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /responses
    reply:
      events:
        - type: response.failed
          response: { status: failed, error: { code: context_length_exceeded, message: Too long. } }
expect: { error: { code: context-length, message: Too long. } }
---
name: a flat error event
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /responses
    reply:
      events:
        - { type: response.output_text.delta, delta: He }
        - [error, { type: error, code: rate_limit_exceeded, message: Slow down. }]
expect: { error: rate-limit }
---
name: a nested error event
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /responses
    reply: { events: [{ type: error, error: { type: insufficient_quota, message: No money. } }] }
expect: { error: quota }
---
name: an unknown kind of summary
options: { reasoning_summary: long }
expect: { problems: [options.reasoning_summary] }
---
name: a policy's block
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /responses
    reply: { events: [{ type: response.failed, response: { status: failed, error: { code: bio_policy, message: Refused. } } }] }
expect: { error: content-filter }
---
name: a picture that can't be read
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /responses
    reply: { events: [{ type: response.failed, response: { status: failed, error: { code: invalid_base64_image, message: Refused. } } }] }
expect: { error: invalid-request }
