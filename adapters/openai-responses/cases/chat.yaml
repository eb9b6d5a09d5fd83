name: settings and media
options: { reasoning_summary: auto, organization: org-1 }
request:
  model: m
  messages:
    - system: Be brief.
    - user:
        - What are these?
        - media: { type: image/png, base64: iVBORw0K }
        - media: { type: application/pdf, base64: JVBERg==, name: a.pdf }
        - media: { type: text/plain, text: Notes. }
  max_output_tokens: 100
  temperature: 0.5
  reasoning_effort: low
  response_format: { json_schema: { name: things, schema: { type: object, properties: { a: { type: string } }, required: [a] }, strict: true } }
  extra: { openai-responses: { text: { verbosity: low } } }
exchanges:
  - request: POST /responses
    headers: { openai-organization: org-1 }
    body:
      model: m
      instructions: null
      input:
        - { role: system, content: [{ type: input_text, text: Be brief. }] }
        - role: user
          content:
            - { type: input_text, text: What are these? }
            - { type: input_image, image_url: "data:image/png;base64,iVBORw0K", detail: auto }
            - { type: input_file, filename: a.pdf, file_data: "data:application/pdf;base64,JVBERg==" }
            - { type: input_text, text: Notes. }
      store: false
      include: [reasoning.encrypted_content]
      stream: true
      max_output_tokens: 100
      temperature: 0.5
      top_p: null
      reasoning: { effort: low, summary: auto }
      text: { verbosity: low, format: { type: json_schema, name: things, schema: { type: object }, strict: true } }
    reply:
      events:
        - { type: response.created, response: { id: resp_1, model: m-1 } }
        - { type: response.output_item.added, output_index: 0, item: { type: reasoning, id: rs_1, encrypted_content: pa } }
        - { type: response.reasoning_summary_text.delta, output_index: 0, summary_index: 0, delta: One. }
        - { type: response.reasoning_summary_text.delta, output_index: 0, summary_index: 1, delta: Two. }
        - type: response.output_item.done
          output_index: 0
          item: { type: reasoning, id: rs_1, status: completed, encrypted_content: whole }
        - { type: response.output_item.added, output_index: 1, item: { type: message, id: msg_1 } }
        - { type: response.output_text.delta, output_index: 1, delta: '{"a":"ка' }
        - { type: response.output_text.delta, output_index: 1, delta: 'рта"}' }
        - { type: response.output_item.done, output_index: 1, item: { type: message, id: msg_1, phase: final_answer } }
        - type: response.completed
          response:
            status: completed
            usage:
              input_tokens: 20
              input_tokens_details: { cached_tokens: 8 }
              output_tokens: 7
              output_tokens_details: { reasoning_tokens: 4 }
expect:
  model: m-1
  id: resp_1
  parts:
    - { reasoning: "One.\n\nTwo.", replay: { id: rs_1, encrypted_content: whole, summary: [], status: null } }
    - { text: '{"a":"карта"}', extra: { openai-responses: { phase: final_answer } } }
  finish: { reason: stop, vendor: completed }
  usage: { input_tokens: 20, output_tokens: 7, cache_read_tokens: 8, reasoning_tokens: 4 }
  warnings: []
---
name: a whole reply that is stored on request
request:
  model: m
  prompt: Count in JSON.
  stream: false
  response_format: json_object
  max_output_tokens: 1
  seed: 1
  extra: { openai-responses: { store: true } }
exchanges:
  - request: POST /responses
    body: { store: true, include: null, stream: null, seed: null, max_output_tokens: 16, text: { format: { type: json_object } } }
    reply:
      json:
        status: incomplete
        incomplete_details: { reason: max_output_tokens }
        output:
          - { type: reasoning, id: rs_1, summary: [{ type: summary_text, text: Easy. }] }
          - { type: message, id: msg_1, content: [{ type: output_text, text: '{"a' }] }
expect:
  parts: [{ reasoning: Easy., replay: { id: rs_1 } }, { text: '{"a' }]
  finish: { reason: length, vendor: max_output_tokens }
  warnings: [ignored-setting, changed-setting]
---
name: a refusal that only the last event holds
request: { model: gpt-4.1, prompt: Hi }
exchanges:
  - request: POST /responses
    body: { store: false, include: null }
    reply:
      events:
        - type: response.completed
          response: { output: [{ type: message, content: [{ type: refusal, refusal: I can't. }] }] }
expect: { text: I can't., finish: content-filter }
---
name: a server that calls a cut answer complete
request: { model: m, prompt: Tell a story., stream: false, max_output_tokens: 16 }
exchanges:
  - request: POST /responses
    reply:
      json: { status: completed, output: [{ type: message, content: [{ text: Once upon a }] }], usage: { output_tokens: 16 } }
expect: { finish: { reason: length, vendor: completed } }
---
name: log probabilities, and citations in two pieces of one message
request: { model: m, prompt: Hi, stream: false, logprobs: 2 }
exchanges:
  - request: POST /responses
    body: { include: [reasoning.encrypted_content, message.output_text.logprobs], top_logprobs: 2 }
    reply:
      json:
        status: completed
        output:
          - type: message
            content:
              - { type: output_text, text: "Hé ", logprobs: [{ token: "Hé ", logprob: -0.5, top_logprobs: [] }] }
              - type: output_text
                text: there
                annotations: [{ type: url_citation, url: "https://example.com", start_index: 0, end_index: 5 }]
expect:
  parts: [{ text: Hé there, citations: [{ span: { start: 3, end: 8 } }] }]
  logprobs: [{ token: "Hé ", logprob: -0.5 }]
