name: a plan, and calls that interleave
request:
  model: command-a-03-2025
  prompt: Weather and time?
  tools:
    - { name: weather, description: Looks it up., parameters: { type: object, properties: { city: { type: string } } } }
    - { name: get-time, parameters: { type: object } }
  tool_choice: required
exchanges:
  - request: POST /v2/chat
    body:
      tools: [{ type: function, function: { name: weather, description: Looks it up., parameters: { type: object } } }, { type: function }]
      tool_choice: REQUIRED
      strict_tools: null
    reply:
      events:
        - { type: tool-plan-delta, delta: { message: { tool_plan: "I will " } } }
        - { type: tool-plan-delta, delta: { message: { tool_plan: look. } } }
        - { type: tool-call-start, index: 0, delta: { message: { tool_calls: { id: c1, type: function, function: { name: weather, arguments: "" } } } } }
        - { type: tool-call-delta, index: 0, delta: { message: { tool_calls: { function: { arguments: '{"city":' } } } } }
        - { type: tool-call-start, index: 1, delta: { message: { tool_calls: { id: c2, type: function, function: { name: weather, arguments: "" } } } } }
        - { type: tool-call-delta, index: 1, delta: { message: { tool_calls: { function: { arguments: "null" } } } } }
        - { type: tool-call-end, index: 1 }
        - { type: tool-call-delta, index: 0, delta: { message: { tool_calls: { function: { arguments: "null" } } } } }
        - { type: tool-call-delta, index: 0, delta: { message: { tool_calls: { function: { arguments: "}" } } } } }
        - { type: tool-call-end, index: 0 }
        - { type: message-end, delta: { finish_reason: TOOL_CALL } }
expect:
  reasoning: I will look.
  tool_calls: [{ id: c1, name: weather, arguments: '{"city":null}' }, { id: c2, name: weather, arguments: "{}" }]
  finish: tool-calls
---
name: a named tool is offered alone
request:
  model: command-a-03-2025
  prompt: Weather?
  stream: false
  tools:
    - { name: weather, strict: true, parameters: { type: object, properties: { city: { type: string } }, required: [city] } }
    - { name: time, parameters: { type: object } }
  tool_choice: { named: weather }
exchanges:
  - request: POST /v2/chat
    body: { tools: [{ function: { name: weather } }], tool_choice: REQUIRED, strict_tools: true }
    reply:
      json:
        message: { tool_plan: I will look., tool_calls: [{ id: c1, type: function, function: { name: weather, arguments: '{"city":"Oslo"}' } }] }
        finish_reason: TOOL_CALL
expect:
  parts: [{ reasoning: I will look. }, { tool_call: { id: c1, name: weather, arguments: { city: Oslo } } }]
---
name: a model that doesn't reason gets its plan back, and text apart from calls
request:
  model: command-a-03-2025
  stream: false
  messages:
    - user: Weather?
    - assistant: [{ reasoning: I will look. }, One moment., { tool_call: { id: c1, name: weather, arguments: { city: Oslo } } }]
    - user: [{ tool_result: { call_id: c1, output: No such city, is_error: true } }]
  tools: [{ name: weather, strict: true, parameters: { type: object } }]
exchanges:
  - request: POST /v2/chat
    body:
      strict_tools: null
      messages:
        - { role: user, content: Weather? }
        - { role: assistant, content: [{ type: text, text: One moment. }], tool_calls: null }
        - role: assistant
          content: null
          tool_plan: I will look.
          tool_calls: [{ id: c1, type: function, function: { name: weather, arguments: { city: Oslo } } }]
        - { role: tool, tool_call_id: c1, content: "Error:\nNo such city" }
    reply:
      json: { message: { content: [{ type: text, text: Sorry. }] }, finish_reason: COMPLETE }
expect: { text: Sorry., warnings: [ignored-setting] }
---
name: a model that reasons gets its thinking back, and a tool's image from the user
request:
  model: command-a-plus-05-2026
  stream: false
  messages:
    - user: Show me.
    - assistant: [{ reasoning: A map. }, { tool_call: { id: c1, name: map, arguments: {} } }]
    - user: [{ tool_result: { call_id: c1, output: [Here., { media: { type: image/png, base64: iVBORw0K } }] } }]
  tools: [{ name: map, parameters: { type: object } }]
  tool_choice: none
exchanges:
  - request: POST /v2/chat
    body:
      tools: null
      tool_choice: null
      messages:
        - { role: user }
        - { role: assistant, tool_plan: null, content: [{ type: thinking, thinking: A map. }], tool_calls: [{ id: c1 }] }
        - { role: tool, content: Here. }
        - { role: user, content: [{ type: image_url }] }
    reply:
      json: { message: { content: [{ type: text, text: Oslo. }] }, finish_reason: COMPLETE }
expect: { text: Oslo. }
