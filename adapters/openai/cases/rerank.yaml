name: llama.cpp's logits
job: rerank
options: { jobs: [rerank] }
request: { query: rain, documents: [Sun, Snow, Rain], top_n: 2 }
exchanges:
  - request: POST /rerank
    body: { query: rain, documents: [Sun, Snow, Rain], top_n: 2 }
    reply:
      json:
        model: mini
        usage: { prompt_tokens: 15, total_tokens: 15 }
        results: [{ index: 2, relevance_score: 3.5 }, { index: 1, relevance_score: -7.25 }]
expect:
  model: mini
  ranking: [{ index: 2, score: 3.5 }, { index: 1, score: -7.25 }]
  usage: { input_tokens: 15 }
---
name: a server that neither sorts nor cuts
job: rerank
options: { jobs: [rerank] }
request: { model: m, query: rain, documents: [Sun, Snow, Rain], top_n: 1 }
exchanges:
  - request: POST /rerank
    body: { model: m }
    reply:
      json:
        id: r1
        usage: { total_tokens: 15 }
        results:
          - { index: 0, document: { text: Sun }, relevance_score: 0.125 }
          - { index: 1, document: { text: Snow }, relevance_score: 0.25 }
          - { index: 2, document: { text: Rain }, relevance_score: 0.5 }
expect: { id: r1, ranking: [{ index: 2, score: 0.5 }], usage: { input_tokens: 15 } }
---
name: a document is missing
job: rerank
options: { jobs: [rerank] }
request: { query: rain, documents: [Sun, Rain] }
exchanges:
  - request: POST /rerank
    reply: { json: { results: [{ index: 1, relevance_score: 0.5 }] } }
expect: { error: bad-response }
---
name: llama.cpp calls a long document its own error
job: rerank
options: { jobs: [rerank] }
request: { query: rain, documents: [Long] }
exchanges:
  - request: POST /rerank
    reply:
      status: 500
      json: { error: { code: 500, type: server_error, message: input (904 tokens) is too large to process. increase the physical batch size } }
expect: { error: context-length }
