name: two pictures, of which one is withheld
job: image
options: { poll_ms: 1 }
request: { model: m, prompt: A fox, count: 2, seed: 7, size: [1000, 512], inputs: [{ type: image/png, base64: iVBORw0K }] }
exchanges:
  - request: POST /v2/generate/async
    body:
      prompt: A fox
      models: [m]
      r2: false
      source_image: iVBORw0K
      params: { "n": 2, width: 1024, height: 512, seed: "7", seed_variation: 1 }
    reply: { status: 202, json: { id: j1 } }
  - { request: GET /v2/generate/check/j1, reply: { json: { done: true } } }
  - request: GET /v2/generate/status/j1
    reply:
      json: { done: true, generations: [{ img: UklGRgAAAABXRUJQ, censored: false }, { img: UklGRgAAAABXRUJQ, censored: true }] }
on_cancel: DELETE /v2/generate/status/j1
expect:
  media: [{ type: image/webp, base64: UklGRgAAAABXRUJQ }]
  finish: content-filter
  warnings: [changed-setting, vendor-notice]
---
name: a picture that the vendor has lost
job: image
options: { poll_ms: 1 }
request: { prompt: A fox }
exchanges:
  - { request: POST /v2/generate/async, reply: { status: 202, json: { id: j1 } } }
  - { request: GET /v2/generate/check/j1, reply: { json: { done: true } } }
  - { request: GET /v2/generate/status/j1, reply: { json: { done: true, generations: [{ img: N/A }] } } }
expect: { error: bad-response }
