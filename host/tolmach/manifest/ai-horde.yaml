ai-horde:
  base_url: https://aihorde.net/api
  key_variables: [AI_HORDE_API_KEY]
  key_optional: true
  anonymous_key: "0000000000"
  auth: { header: apikey }
  headers: [client-agent]
  allow:
    text:
      - POST /v2/generate/text/async
      - GET /v2/generate/text/status/{id}
      - DELETE /v2/generate/text/status/{id}
    image:
      - POST /v2/generate/async
      - GET /v2/generate/check/{id}
      - GET /v2/generate/status/{id}
      - DELETE /v2/generate/status/{id}
    models: ["GET /v2/status/models"]
  # A poll each second, the vendor's most, until the call's hour is up.
  limits: { requests: 3700 }
