gemini:
  base_url: https://generativelanguage.googleapis.com/v1beta
  key_variables: [GEMINI_API_KEY, GOOGLE_API_KEY]
  default_model: gemini-3.8-flash
  default_models:
    image: gemini-nano-banana-2.1
    embedding: gemini-embedding-2
  auth: { header: x-goog-api-key }
  # A function call arrives whole, after a silence as long as its writing.
  timeouts: { idle: 300 }
  allow:
    text: ["POST /models/{model}:generateContent", "POST /models/{model}:streamGenerateContent"]
    models: ["GET /models"]
    tokens: ["POST /models/{model}:countTokens"]
    image: ["POST /models/{model}:generateContent"]
    embedding: ["POST /models/{model}:batchEmbedContents", "POST /models/{model}:embedContent"]

vertex:
  vertex_publisher: google
  default_model: gemini-3.8-flash
  default_models: { image: gemini-nano-banana-2.1 }
  auth: google
  allow:
    text: ["POST /models/{model}:generateContent", "POST /models/{model}:streamGenerateContent"]
    tokens: ["POST /models/{model}:countTokens"]
    image: ["POST /models/{model}:generateContent"]
  options: { vertex: true, project: "${GOOGLE_CLOUD_PROJECT}", location: "${GOOGLE_CLOUD_LOCATION:-global}" }
