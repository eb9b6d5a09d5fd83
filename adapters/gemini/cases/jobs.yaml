name: models in pages
job: models
exchanges:
  - request: GET /models?pageSize=1000
    reply:
      json: { models: [{ name: models/a, displayName: A, inputTokenLimit: 1000, outputTokenLimit: 100 }], nextPageToken: p2 }
  - request: GET /models?pageToken=p2
    reply: { json: { models: [{ name: models/b }] } }
expect:
  models: [{ id: models/a, name: A, context_tokens: 1000, max_output_tokens: 100 }, { id: models/b, context_tokens: null }]
---
name: tokens
job: tokens
request: { model: m, messages: [{ system: Be brief. }, { user: Hi }] }
exchanges:
  - request: POST /models/m:countTokens
    body: { generateContentRequest: { model: models/m, systemInstruction: {}, contents: [{ role: user }] } }
    reply: { json: { totalTokens: 6 } }
expect: { tokens: 6 }
---
name: embeddings
job: embedding
request: { model: e, inputs: [a, b], dimensions: 2, purpose: document, extra: { gemini: { title: Notes } } }
exchanges:
  - request: POST /models/e:batchEmbedContents
    body:
      requests:
        - { model: models/e, content: { parts: [{ text: a }] }, taskType: RETRIEVAL_DOCUMENT, outputDimensionality: 2 }
        - { content: { parts: [{ text: b }] }, title: Notes }
    reply: { json: { embeddings: [{ values: [0.5, 1] }, { values: [-1, 0.25] }] } }
expect: { embeddings: [[0.5, 1], [-1, 0.25]] }
---
name: two pictures
job: image
request: { model: i, prompt: A fox, count: 2, seed: 1, size: [2560, 1440], inputs: [{ type: image/png, base64: iVBORw0K }] }
exchanges:
  - request: POST /models/i:generateContent
    body:
      contents: [{ parts: [{ inlineData: { data: iVBORw0K } }, { text: A fox }] }]
      generationConfig: { responseModalities: [TEXT, IMAGE], seed: 1, imageConfig: { aspectRatio: "16:9", imageSize: 2K } }
    reply:
      json:
        candidates:
          - finishReason: STOP
            content:
              parts:
                - { inlineData: { mimeType: image/png, data: AAAA }, thought: true }
                - text: Here it is.
                - inlineData: { mimeType: image/png, data: AQID }
        usageMetadata: { promptTokenCount: 3, candidatesTokenCount: 100 }
  - request: POST /models/i:generateContent
    body: { generationConfig: { seed: 2 } }
    reply:
      json:
        candidates: [{ content: { parts: [{ inlineData: { mimeType: image/jpeg, data: BAUG } }] }, finishReason: STOP }]
        usageMetadata: { promptTokenCount: 3, candidatesTokenCount: 100 }
expect:
  media: [{ type: image/png, base64: AQID }, { type: image/jpeg, base64: BAUG }]
  usage: { input_tokens: 6, output_tokens: 200 }
  warnings: [changed-setting]
---
name: a filtered picture
job: image
request: { model: i, prompt: A fox }
exchanges:
  - request: POST /models/i:generateContent
    reply: { json: { candidates: [{ finishReason: IMAGE_SAFETY }] } }
expect: { error: { code: content-filter, vendor_code: IMAGE_SAFETY } }
---
name: a purpose as a prefix
job: embedding
request: { model: gemini-embedding-2, inputs: [a], purpose: document, extra: { gemini: { title: Notes } } }
exchanges:
  - request: POST /models/gemini-embedding-2:batchEmbedContents
    body: { requests: [{ content: { parts: [{ text: "title: Notes | text: a" }] }, taskType: null, title: null }] }
    reply: { json: { embeddings: [{ values: [0.5, 1] }] } }
expect: { embeddings: [[0.5, 1]] }
