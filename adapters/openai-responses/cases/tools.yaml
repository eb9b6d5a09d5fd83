name: interleaved calls
request:
  model: m
  prompt: Weather?
  tools: [{ name: weather, parameters: { type: object } }]
  tool_choice: required
  parallel_tool_calls: true
exchanges:
  - request: POST /responses
    body:
      tools: [{ type: function, name: weather, parameters: { type: object }, strict: false }]
      tool_choice: required
      parallel_tool_calls: true
    reply:
      events:
        - { type: response.output_item.added, output_index: 0, item: { type: function_call, call_id: c1, name: weather } }
        - { type: response.function_call_arguments.delta, output_index: 0, delta: '{"city":' }
        - { type: response.output_item.added, output_index: 1, item: { type: function_call, call_id: c2, name: weather } }
        - { type: response.function_call_arguments.delta, output_index: 1, delta: "{}" }
        - { type: response.function_call_arguments.delta, output_index: 0, delta: '"Oslo"}' }
        - { type: response.completed, response: {} }
expect:
  tool_calls: [{ id: c1, name: weather, arguments: { city: Oslo } }, { id: c2, name: weather, arguments: "{}" }]
  finish: tool-calls
---
name: a server with no indexes, and arguments only at the end
request: { model: m, prompt: Weather?, tools: [{ name: weather, parameters: { type: object } }] }
exchanges:
  - request: POST /responses
    reply:
      events:
        - { type: response.output_text.delta, item_id: msg_1, delta: Looking. }
        - { type: response.output_item.added, item: { type: function_call, call_id: c1, name: weather } }
        - type: response.completed
          response:
            output:
              - { type: message, id: msg_2, content: [{ text: Looking. }] }
              - { type: function_call, call_id: c1, name: weather, arguments: '{"city":"Oslo"}' }
expect: { text: Looking., tool_calls: [{ id: c1, arguments: { city: Oslo } }] }
---
name: history that has lost its reasoning
request:
  model: m
  stream: false
  messages:
    - user: Weather?
    - assistant:
        - reasoning: Unsigned.
        - Looking.
        - { tool_call: { id: c1, name: radar, arguments: "" }, replay: '{"id":"fc_1","after_reasoning":true}' }
    - user: [Hurry., { tool_result: { call_id: c1, is_error: true, output: [{ media: { type: image/png, base64: iVBORw0K } }] } }]
    - assistant: [{ reasoning: "", replay: '{"type":"reasoning","id":"rs_2"}' }]
exchanges:
  - request: POST /responses
    body:
      input:
        - role: user
        - { role: assistant, content: Looking. }
        - { type: function_call, id: null, call_id: c1, arguments: "{}" }
        - { type: function_call_output, call_id: c1, output: [{ text: "Error:" }, { type: input_image }] }
        - { role: user, content: [{ text: Hurry. }] }
    reply: { json: { status: completed, output: [{ type: message, content: [{ text: Rain. }] }] } }
expect: { text: Rain., warnings: [dropped-history] }
---
name: the vendor's own tools
request: { model: m, prompt: News?, tools: [{ custom: { kind: openai-responses/tool, data: { type: web_search } } }] }
exchanges:
  - request: POST /responses
    body: { tools: [{ type: web_search }] }
    reply:
      events:
        - { type: response.output_item.added, output_index: 0, item: { type: web_search_call, id: ws_1 } }
        - { type: response.output_item.done, output_index: 0, item: { type: web_search_call, id: ws_1, status: completed } }
        - { type: response.output_text.delta, output_index: 1, delta: Snow. }
        - type: response.output_item.done
          output_index: 1
          item: { type: message, content: [{ annotations: [{ type: url_citation, url: "https://news.example/", title: News }] }] }
        - { type: response.completed, response: {} }
expect:
  parts:
    - custom: { kind: openai-responses/item, data: { type: web_search_call, id: ws_1, status: completed } }
    - { text: Snow., citations: [{ url: "https://news.example/", title: News }] }
  finish: stop
