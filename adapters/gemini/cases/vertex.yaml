name: Vertex AI counts a request that is not nested
job: tokens
options: { vertex: true }
request: { model: m, messages: [{ system: Be brief. }, { user: Hi }] }
exchanges:
  - request: POST /models/m:countTokens
    body: { generateContentRequest: null, model: null, systemInstruction: {}, contents: [{ role: user }] }
    reply: { json: { totalTokens: 6 } }
expect: { tokens: 6 }
