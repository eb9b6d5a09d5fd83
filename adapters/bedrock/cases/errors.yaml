name: throttled in mid-stream
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /model/m/converse-stream
    reply: { aws_events: [[messageStart, { role: assistant }], [throttlingException, { message: Too many tokens. }]] }
expect: { error: { code: rate-limit, vendor_code: throttlingException } }
---
name: a model that is not ready, under the status of a rate limit
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /model/m/converse-stream
    reply: { status: 429, headers: { x-amzn-errortype: "ModelNotReadyException:http://example.com/" }, json: { message: Wait. } }
expect: { error: { code: unavailable, vendor_code: ModelNotReadyException } }
---
name: an unknown model, under the status of a bad request
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /model/m/converse-stream
    reply: { status: 400, headers: { x-amzn-errortype: ValidationException }, json: { message: The provided model identifier is invalid. } }
expect: { error: model-not-found }
---
name: a model with no count
job: tokens
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /model/m/count-tokens
    reply: { status: 400, json: { message: The provided model doesn't support counting tokens. } }
expect: { error: unsupported }
