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
---
name: a call that the model could not write
request: { model: m, prompt: Hi, stream: false }
exchanges:
  - request: POST /model/m/converse
    reply: { json: { output: { message: { content: [] } }, stopReason: malformed_tool_use } }
expect: { error: { code: bad-response, vendor_code: malformed_tool_use } }
