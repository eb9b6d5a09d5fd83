name: an error in mid-stream
request: { raw_prompt: Once }
exchanges:
  - request: POST /completions
    reply:
      events:
        - { choices: [{ text: " upon" }] }
        - { error: { code: 400, type: exceed_context_size_error, message: Too long. } }
expect: { error: context-length }
---
name: a template that doesn't parse
options: { template: "{{ messages" }
expect: { problems: [options.template] }
---
name: a setting that is no sampler
options: { samplers: { prompt: Once } }
expect: { problems: [options.samplers] }
