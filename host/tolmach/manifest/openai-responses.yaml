openai-responses:
  base_url: https://api.openai.com/v1
  key_variables: [OPENAI_API_KEY]
  default_model: gpt-5.5
  auth: bearer
  headers: [openai-organization, openai-project, openai-beta, x-codex-turn-state]
  allow:
    text: ["POST /responses", "POST /responses/compact"]
    models: ["GET /models"]
    tokens: ["POST /responses/input_tokens"]

# The model is the name of a deployment.
azure-responses:
  base_url: https://${AZURE_OPENAI_RESOURCE}.openai.azure.com/openai/v1
  key_variables: [AZURE_OPENAI_API_KEY]
  auth: { header: api-key }
  options: { count_tokens: false }
