name: models, in pages
job: models
exchanges:
  - request: GET /v1/models?page_size=1000
    reply: { json: { models: [{ name: one, context_length: 4096.0 }], next_page_token: next } }
  - request: GET /v1/models?page_token=next
    reply: { json: { models: [{ name: two, context_length: 0 }] } }
expect: { models: [{ id: one, context_tokens: 4096 }, { id: two, context_tokens: null }] }
---
name: embedding
job: embedding
request: { model: m, inputs: [one, two], dimensions: 2, purpose: query }
exchanges:
  - request: POST /v2/embed
    body: { model: m, texts: [one, two], input_type: search_query, output_dimension: 2, embedding_types: [float], truncate: NONE }
    reply: { json: { id: e1, embeddings: { float: [[1, 0], [0, 0.5]] }, meta: { billed_units: { input_tokens: 2 } } } }
expect: { embeddings: [[1, 0], [0, 0.5]], usage: { input_tokens: 2 } }
---
name: rerank, billed by the search
job: rerank
request: { model: m, query: rain, documents: [Sun, Snow, Rain], top_n: 2, extra: { cohere: { max_tokens_per_doc: 512 } } }
exchanges:
  - request: POST /v2/rerank
    body: { model: m, query: rain, documents: [Sun, Snow, Rain], top_n: 2, max_tokens_per_doc: 512 }
    reply:
      json:
        id: r1
        results: [{ index: 2, relevance_score: 0.9 }, { index: 1, relevance_score: 0.25 }]
        meta: { api_version: { version: "2" }, billed_units: { search_units: 1 } }
expect:
  id: r1
  ranking: [{ index: 2, score: 0.9 }, { index: 1, score: 0.25 }]
  usage: { search_units: 1, input_tokens: null }
---
name: rerank, with a document twice
job: rerank
request: { model: m, query: rain, documents: [Sun, Rain] }
exchanges:
  - request: POST /v2/rerank
    reply: { json: { results: [{ index: 1, relevance_score: 0.9 }, { index: 1, relevance_score: 0.25 }] } }
expect: { error: bad-response }
