job: models
exchanges:
  - { request: "GET /v2/status/models?type=text", reply: { json: [{ name: koboldcpp/m, count: 2 }] } }
  - { request: "GET /v2/status/models?type=image", reply: { json: [{ name: stable_diffusion, count: 5 }] } }
expect: { models: [{ id: koboldcpp/m }, { id: stable_diffusion }] }
