name: parallel calls between thoughts
request:
  model: m
  prompt: Weather?
  tools: [{ name: weather, description: Looks it up., parameters: { type: object } }]
  tool_choice: { named: weather }
exchanges:
  - request: POST /models/m:streamGenerateContent?alt=sse
    body:
      tools: [{ functionDeclarations: [{ name: weather, description: Looks it up., parametersJsonSchema: { type: object } }] }]
      toolConfig: { functionCallingConfig: { mode: ANY, allowedFunctionNames: [weather] } }
    reply:
      events:
        - candidates: [{ content: { parts: [{ text: "Oslo, ", thought: true }] } }]
        - candidates:
            - content: { parts: [{ functionCall: { id: c1, name: weather, args: { city: Oslo } }, thoughtSignature: c2ln }] }
        - candidates: [{ content: { parts: [{ text: then here., thought: true }, { functionCall: { name: weather } }] } }]
        - candidates: [{ content: { parts: [{ text: "" }] }, finishReason: STOP }]
expect:
  parts:
    - reasoning: "Oslo, "
    - { tool_call: { id: c1, name: weather, arguments: { city: Oslo } }, replay: c2ln }
    - reasoning: then here.
    - { tool_call: { name: weather, arguments: "{}" }, replay: null }
  finish: { reason: tool-calls, vendor: STOP }
---
name: another vendor's history
request:
  model: gemini-3.8-flash
  stream: false
  messages:
    - user: Weather?
    - assistant:
        - reasoning: Unsigned.
        - tool_call: { id: a, name: weather, arguments: { city: Oslo } }
        - tool_call: { id: b, name: radar, arguments: "" }
    - user: [Hurry., { tool_result: { call_id: b, output: [Here., { media: { type: image/png, base64: iVBORw0K } }] } }]
    - user: [{ tool_result: { call_id: a, output: No such city, is_error: true } }]
exchanges:
  - request: POST /models/gemini-3.8-flash:generateContent
    body:
      contents:
        - role: user
        - role: model
          parts:
            - { functionCall: { id: a, args: { city: Oslo } }, thoughtSignature: skip_thought_signature_validator }
            - { functionCall: { id: b, args: {} }, thoughtSignature: null }
        - role: user
          parts:
            - functionResponse: { id: a, name: weather, response: { error: No such city } }
            - functionResponse: { id: b, name: radar, response: { output: Here. } }
        - { role: user, parts: [{ inlineData: { mimeType: image/png } }, { text: Hurry. }] }
    reply:
      json: { candidates: [{ content: { parts: [{ text: Rain. }] }, finishReason: STOP }] }
expect: { text: Rain. }
---
name: the vendor's own tools
request:
  model: m
  messages:
    - user: Sum?
    - assistant: [{ custom: { kind: gemini/part, data: { executableCode: { code: 1+1 } } }, replay: b2xk }, Two.]
    - user: News?
  tools: [{ custom: { kind: gemini/tool, data: { googleSearch: {} } } }, { name: note, parameters: { type: object }, strict: true }]
exchanges:
  - request: POST /models/m:streamGenerateContent
    body:
      contents: [{}, { parts: [{ executableCode: { code: 1+1 }, thoughtSignature: b2xk }, { text: Two. }] }, {}]
      tools: [{ functionDeclarations: [{ name: note }] }, { googleSearch: {} }]
      toolConfig: { functionCallingConfig: { mode: VALIDATED }, includeServerSideToolInvocations: true }
    reply:
      events:
        - candidates: [{ content: { parts: [{ toolCall: { id: s1 }, thoughtSignature: bmV3 }] } }]
        - candidates: [{ content: { parts: [{ text: Snow. }] } }]
        - candidates:
            - finishReason: STOP
              groundingMetadata: { groundingChunks: [{ web: { uri: "https://news.example/", title: News } }] }
          usageMetadata: { promptTokenCount: 5, toolUsePromptTokenCount: 30, totalTokenCount: 37 }
expect:
  parts:
    - { custom: { kind: gemini/part, data: { toolCall: { id: s1 }, thoughtSignature: null } }, replay: bmV3 }
    - { text: Snow., citations: [{ url: "https://news.example/", title: News }] }
  finish: stop
  usage: { input_tokens: 35, output_tokens: 2 }
