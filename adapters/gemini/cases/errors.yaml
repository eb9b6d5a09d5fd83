name: a bare error among the events
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /models/m:streamGenerateContent
    reply:
      headers: { content-type: text/event-stream }
      text: |
        data: {"candidates": [{"content": {"parts": [{"text": "He"}]}}]}

        {
          "error": {"code": 503, "message": "The model is overloaded.", "status": "UNAVAILABLE"}
        }
expect: { error: { code: unavailable, vendor_code: UNAVAILABLE } }
---
name: a blocked prompt
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /models/m:streamGenerateContent
    reply: { events: [{ promptFeedback: { blockReason: SAFETY } }] }
expect: { error: { code: content-filter, vendor_code: SAFETY } }
---
name: a call that the model could not write
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /models/m:streamGenerateContent
    reply: { events: [{ candidates: [{ finishReason: MALFORMED_FUNCTION_CALL }] }] }
expect: { error: { code: bad-response, vendor_code: MALFORMED_FUNCTION_CALL } }
---
name: a minute's limit
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /models/m:streamGenerateContent
    reply:
      status: 429
      json:
        error:
          message: You exceeded your current quota.
          details: [{ violations: [{ quotaId: RequestsPerMinute }] }, { retryDelay: 1.5s }]
expect: { error: { code: rate-limit, retry_after_ms: 1500 } }
---
name: a day's limit, in a list of one
request: { model: m, prompt: Hi }
exchanges:
  - request: POST /models/m:streamGenerateContent
    reply:
      json: [{ error: { code: 429, message: You exceeded your current quota., details: [{ violations: [{ quotaId: RequestsPerDay }] }] } }]
expect: { error: quota }
---
name: a name that no model has
request: { model: "google/gemini?", prompt: Hi }
expect: { error: model-not-found }
