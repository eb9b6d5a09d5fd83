name: models and profiles, from the region's other service
job: models
base_url: https://bedrock-runtime.eu-west-1.amazonaws.com
exchanges:
  - request: GET https://bedrock.eu-west-1.amazonaws.com/foundation-models
    reply: { json: { modelSummaries: [{ modelId: acme.one, modelName: One }] } }
  - request: GET https://bedrock.eu-west-1.amazonaws.com/inference-profiles
    reply: { json: { inferenceProfileSummaries: [{ inferenceProfileId: eu.acme.one }], nextToken: more } }
  - request: GET https://bedrock.eu-west-1.amazonaws.com/inference-profiles?nextToken=more
    reply: { json: { inferenceProfileSummaries: [{ inferenceProfileId: global.acme.one, inferenceProfileName: Anywhere }] } }
expect: { models: [{ id: acme.one, name: One }, { id: eu.acme.one }, { id: global.acme.one, name: Anywhere }] }
---
name: a count, by the model behind a profile
job: tokens
request: { model: eu.acme.one, prompt: Hi, max_output_tokens: 5 }
exchanges:
  - request: POST /model/acme.one/count-tokens
    body: { input: { converse: { messages: [{ content: [{ text: Hi }] }], inferenceConfig: null } } }
    reply: { json: { inputTokens: 8 } }
expect: { tokens: 8 }
