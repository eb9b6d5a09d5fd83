elevenlabs:
  base_url: https://api.elevenlabs.io
  key_variables: [ELEVENLABS_API_KEY]
  auth: { header: xi-api-key }
  allow:
    speech: ["POST /v1/text-to-speech/{voice}", "POST /v1/text-to-speech/{voice}/stream", "GET /v2/voices"]
    models: ["GET /v1/models"]
