name: overloaded in mid-stream
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v1/messages
    reply:
      events:
        - [message_start, { message: { id: msg_1 } }]
        - [error, { type: error, error: { type: overloaded_error, message: Busy. } }]
expect: { error: { code: unavailable, vendor_code: overloaded_error } }
---
name: a rate limit with its wait
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v1/messages
    reply: { status: 429, headers: { retry-after: "7" }, json: { error: { type: rate_limit_error, message: Slow down. }, request_id: req_1 } }
expect: { error: { code: rate-limit, retry_after_ms: 7000, request_id: req_1 } }
---
name: a spend limit under the same status
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v1/messages
    reply: { status: 429, json: { error: { type: rate_limit_error, message: No more., details: { error_code: enforced_spend_limit_reached } } } }
expect: { error: quota }
---
name: an answer that the vendor disowns
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /v1/messages
    reply: { json: { content: [{ type: tool_use, id: a, name: pay, input: { to: x } }], stop_reason: schema_enforcement_failed } }
expect: { error: { code: bad-response, vendor_code: schema_enforcement_failed } }
---
name: a prefill that the model would reject
request: { model: claude-opus-4-7, prompt: Hi, prefill: Well }
expect: { error: unsupported }
---
name: options that can't stand in a header
options: { version: "", beta: ["a\nb"] }
expect: { problems: [options.version, options.beta] }
