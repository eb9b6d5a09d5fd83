anthropic:
  base_url: https://api.anthropic.com
  key_variables: [ANTHROPIC_API_KEY]
  default_model: claude-sonnet-5-6
  auth: { header: x-api-key }
  headers: [anthropic-version, anthropic-beta]
  # A base URL may end in /v1 or not.
  allow:
    text: ["POST /v1/messages", "POST /messages"]
    tokens: ["POST /v1/messages/count_tokens", "POST /messages/count_tokens"]
    models: ["GET /v1/models", "GET /models"]

vertex-anthropic:
  vertex_publisher: anthropic
  default_model: claude-sonnet-5-6
  auth: google
  allow:
    text: ["POST /models/{model}:rawPredict", "POST /models/{model}:streamRawPredict"]
    tokens: ["POST /models/count-tokens:rawPredict"]
  options: { vertex: true, project: "${GOOGLE_CLOUD_PROJECT}", location: "${GOOGLE_CLOUD_LOCATION:-global}" }
