name: settings and media
request:
  model: models/m
  messages:
    - system: Be brief.
    - user:
        - What are these?
        - media: { type: image/png, base64: iVBORw0K }
        - media: { type: audio/wav, base64: UklGRg== }
        - media: { type: video/mp4, url: "https://files.example/a.mp4" }
        - media: { type: application/pdf, base64: JVBERg== }
  max_output_tokens: 100
  temperature: 0.5
  top_p: 0.9
  stop: [END]
  seed: 7
  reasoning_effort: low
  response_format: { json_schema: { name: things, schema: { type: array } } }
  extra: { gemini: { generationConfig: { topK: 5 } } }
exchanges:
  - request: POST /models/m:streamGenerateContent?alt=sse
    body:
      systemInstruction: { parts: [{ text: Be brief. }] }
      contents:
        - role: user
          parts:
            - text: What are these?
            - inlineData: { mimeType: image/png, data: iVBORw0K }
            - inlineData: { mimeType: audio/wav, data: UklGRg== }
            - fileData: { mimeType: video/mp4, fileUri: "https://files.example/a.mp4" }
            - inlineData: { mimeType: application/pdf, data: JVBERg== }
      generationConfig:
        maxOutputTokens: 100
        temperature: 0.5
        topP: 0.9
        topK: 5
        stopSequences: [END]
        seed: 7
        responseMimeType: application/json
        responseJsonSchema: { type: array }
        thinkingConfig: { thinkingLevel: LOW, thinkingBudget: null, includeThoughts: true }
    reply:
      events:
        - { candidates: [{ content: { parts: [{ text: Four files., thought: true }] } }], modelVersion: g, responseId: r1 }
        - candidates: [{ content: { parts: [{ text: '["ка' }] } }]
        - candidates: [{ content: { parts: [{ text: 'рта"]' }] } }]
        - candidates: [{ content: { parts: [{ text: "", thoughtSignature: c2ln }] }, finishReason: STOP }]
          usageMetadata: { promptTokenCount: 20, cachedContentTokenCount: 8, candidatesTokenCount: 3, thoughtsTokenCount: 4 }
expect:
  model: g
  id: r1
  parts: [{ reasoning: Four files. }, { text: '["карта"]', replay: c2ln }]
  finish: { reason: stop, vendor: STOP }
  usage: { input_tokens: 20, output_tokens: 7, cache_read_tokens: 8, reasoning_tokens: 4 }
  warnings: []
---
name: a whole reply from a model that thinks by budget
models: { m: { reasoning: budget, efforts: [none, low, high] } }
request: { model: m, prompt: Count., stream: false, reasoning_effort: none, response_format: json_object }
exchanges:
  - request: POST /models/m:generateContent
    body:
      systemInstruction: null
      tools: null
      generationConfig:
        responseMimeType: application/json
        temperature: null
        thinkingConfig: { thinkingBudget: 0, thinkingLevel: null, includeThoughts: null }
    reply:
      json: { candidates: [{ content: { parts: [{ text: '{"a' }] }, finishReason: MAX_TOKENS }] }
expect: { text: '{"a', finish: length, usage: { input_tokens: null, output_tokens: null } }
---
name: an answer that takes two requests
request: { model: m, prompt: Go. }
exchanges:
  - request: POST /models/m:streamGenerateContent
    reply:
      events:
        - candidates: [{ content: { parts: [{ text: Half }] }, finishReason: CONTINUATION, continuationToken: dG9r }]
          usageMetadata: { promptTokenCount: 3, candidatesTokenCount: 1 }
  - request: POST /models/m:streamGenerateContent
    body: { contents: [{ role: user }], continuationToken: dG9r }
    reply:
      events:
        - candidates: [{ content: { parts: [{ text: " and half." }] }, finishReason: STOP }]
          usageMetadata: { promptTokenCount: 4, candidatesTokenCount: 2 }
expect: { parts: [{ text: Half and half. }], finish: stop, usage: { input_tokens: 7, output_tokens: 3 } }
---
name: an unfinished answer at the output limit
request: { model: m, prompt: Go., stream: false, max_output_tokens: 1 }
exchanges:
  - request: POST /models/m:generateContent
    reply:
      json:
        candidates: [{ content: { parts: [{ text: Half }] }, finishReason: CONTINUATION, continuationToken: dG9r }]
        usageMetadata: { promptTokenCount: 3, candidatesTokenCount: 1 }
expect:
  parts: [{ text: Half }, { custom: { kind: gemini/continuation }, replay: dG9r }]
  finish: length
---
name: its continuation
request:
  model: m
  stream: false
  messages:
    - user: Go.
    - assistant: [Half, { custom: { kind: gemini/continuation, data: {} }, replay: dG9r }]
exchanges:
  - request: POST /models/m:generateContent
    body: { contents: [{ role: user }], continuationToken: dG9r }
    reply:
      json: { candidates: [{ content: { parts: [{ text: " and half." }] }, finishReason: STOP }] }
expect: { text: " and half.", finish: stop }
---
name: samplers, log probabilities and grounding, whose offsets are bytes
request: { model: m, prompt: Hi, top_k: 5, presence_penalty: 0.5, frequency_penalty: 0, logprobs: 1 }
exchanges:
  - request: POST /models/m:streamGenerateContent?alt=sse
    body:
      generationConfig: { topK: 5, presencePenalty: 0.5, frequencyPenalty: null, responseLogprobs: true, logprobs: 1 }
    reply:
      events:
        - candidates:
            - content: { parts: [{ text: "Да. " }] }
              logprobsResult:
                chosenCandidates: [{ token: Да }]
                topCandidates: [{ candidates: [{ token: Нет, logProbability: -9.5 }] }]
        - candidates:
            - content: { parts: [{ text: Да. }] }
              finishReason: STOP
              groundingMetadata:
                groundingChunks: [{ web: { uri: "https://a.example" } }, { web: { uri: "https://b.example" } }]
                groundingSupports: [{ segment: { startIndex: 6, endIndex: 11, text: Да. }, groundingChunkIndices: [1] }]
expect:
  parts:
    - text: Да. Да.
      citations: [{ url: "https://a.example", span: null }, { url: "https://b.example", span: { start: 4, end: 7 } }]
  logprobs: [{ token: Да, top_logprobs: [{ token: Нет, logprob: -9.5 }] }]
  custom: [{ kind: gemini/grounding }]
---
name: grounding whose offsets count from the start of a later part
request: { model: m, prompt: Hi, stream: false }
exchanges:
  - request: POST /models/m:generateContent
    reply:
      json:
        candidates:
          - content: { parts: [{ text: "Ну " }, { text: да да }] }
            finishReason: STOP
            groundingMetadata:
              groundingChunks: [{ web: { uri: "https://a.example" } }]
              groundingSupports: [{ segment: { partIndex: 1, endIndex: 4, text: да }, groundingChunkIndices: [0] }]
expect: { parts: [{ text: Ну да да, citations: [{ span: { start: 3, end: 5 } }] }] }
