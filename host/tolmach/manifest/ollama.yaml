ollama:
  base_url: http://localhost:11434
  host_variable: OLLAMA_HOST
  key_variables: [OLLAMA_API_KEY]
  key_origin: https://ollama.com
  key_optional: true
  auth: bearer
  # A model can take minutes to load, and the server is silent while the model writes a tool call.
  timeouts: { first_token: 900, idle: 900 }
  allow:
    text: ["POST /api/chat", "POST /api/generate", "GET /api/tags", "POST /api/show"]
    models: ["GET /api/tags"]
    embedding: ["POST /api/embed"]
