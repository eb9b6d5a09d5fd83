name: a chat that waits its turn
options: { poll_ms: 1, template: plain }
request: { model: m, prompt: Hi, prefill: " Well,", temperature: 0.5, extra: { ai-horde: { params: { top_k: 5 } } } }
exchanges:
  - request: POST /v2/generate/text/async
    body:
      prompt: "User: Hi\nAssistant: Well,"
      models: [m]
      params: { max_length: 512, max_context_length: 1024, temperature: 0.5, top_k: 5, stop_sequence: ["\nUser:"] }
    reply: { status: 202, json: { id: j1 } }
  - request: GET /v2/generate/text/status/j1
    reply: { json: { done: false, queue_position: 3, wait_time: 9, generations: [] } }
  - request: GET /v2/generate/text/status/j1
    reply: { json: { done: true, generations: [{ text: " hello.\nUser:", model: koboldcpp/m }] } }
on_cancel: DELETE /v2/generate/text/status/j1
expect: { job_id: j1, model: koboldcpp/m, text: " hello.", finish: { reason: stop, stop_sequence: "\nUser:" } }
---
name: a raw prompt, and a poll that fails
options: { poll_ms: 1 }
request: { raw_prompt: Once, max_output_tokens: 1 }
exchanges:
  - request: POST /v2/generate/text/async
    body: { prompt: Once, models: null, params: { max_length: 16, stop_sequence: null } }
    reply: { status: 202, json: { id: j1 } }
  - request: GET /v2/generate/text/status/j1
    reply: { status: 502, text: Bad gateway }
  - request: GET /v2/generate/text/status/j1
    reply: { json: { done: true, generations: [{ text: " more" }] } }
on_cancel: DELETE /v2/generate/text/status/j1
expect: { text: " more", warnings: [changed-setting] }
---
name: a job that has faulted
options: { poll_ms: 1 }
request: { prompt: Hi }
exchanges:
  - { request: POST /v2/generate/text/async, reply: { status: 202, json: { id: j1 } } }
  - { request: GET /v2/generate/text/status/j1, reply: { json: { done: false, faulted: true } } }
expect: { error: { code: unavailable, vendor_code: faulted } }
---
name: a job that has expired
options: { poll_ms: 1 }
request: { prompt: Hi }
exchanges:
  - { request: POST /v2/generate/text/async, reply: { status: 202, json: { id: j1 } } }
  - { request: GET /v2/generate/text/status/j1, reply: { status: 404, json: { message: Not found., rc: RequestNotFound } } }
expect: { error: { code: unavailable, vendor_code: RequestNotFound } }
---
name: too few kudos
request: { prompt: Hi }
exchanges:
  - { request: POST /v2/generate/text/async, reply: { status: 403, json: { message: It needs 20 kudos., rc: KudosUpfront } } }
  - { request: POST /v2/generate/text/async, reply: { status: 403, json: { message: It needs 9 kudos., rc: KudosUpfront } } }
expect: { error: quota }
---
name: a smaller job for want of kudos, which is then censored
options: { poll_ms: 1 }
request: { prompt: Hi }
exchanges:
  - request: POST /v2/generate/text/async
    body: { allow_downgrade: null }
    reply: { status: 403, json: { message: It needs 20 kudos., rc: KudosUpfront } }
  - { request: POST /v2/generate/text/async, body: { allow_downgrade: true }, reply: { status: 202, json: { id: j1 } } }
  - { request: GET /v2/generate/text/status/j1, reply: { json: { done: true, generations: [{ text: "No", state: censored }] } } }
on_cancel: DELETE /v2/generate/text/status/j1
expect: { finish: content-filter, warnings: [changed-setting] }
---
name: maintenance under the status of a bad request
request: { prompt: Hi }
exchanges:
  - { request: POST /v2/generate/text/async, reply: { status: 400, json: { message: Back soon., rc: MaintenanceMode } } }
expect: { error: unavailable }
---
name: bad options
options: { poll_ms: 0 }
expect: { problems: [options.poll_ms] }
