cohere:
  base_url: https://api.cohere.com
  key_variables: [CO_API_KEY, COHERE_API_KEY]
  default_model: command-a-03-2025
  default_models: { embedding: embed-v5.0-fast, rerank: rerank-v5.0-fast }
  auth: bearer
  allow:
    text: ["POST /v2/chat"]
    models: ["GET /v1/models"]
    embedding: ["POST /v2/embed"]
    rerank: ["POST /v2/rerank"]
