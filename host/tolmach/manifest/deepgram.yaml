deepgram:
  base_url: https://api.deepgram.com
  key_variables: [DEEPGRAM_API_KEY]
  default_model: nova-3
  auth: { header: authorization, prefix: "Token " }
  allow:
    transcription: ["POST /v1/listen"]
    models: ["GET /v1/models"]
  # The vendor is silent until it has heard the whole recording.
  timeouts: { first_token: 1200 }
