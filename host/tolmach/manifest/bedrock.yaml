bedrock:
  base_url: https://bedrock-runtime.${AWS_REGION}.amazonaws.com
  fallback_base_url: https://bedrock-runtime.${AWS_DEFAULT_REGION:-us-east-1}.amazonaws.com
  key_variables: [AWS_BEARER_TOKEN_BEDROCK]
  auth: bearer
  allow:
    text: ["POST /model/{id}/converse", "POST /model/{id}/converse-stream"]
    tokens: ["POST /model/{id}/count-tokens"]
    models: ["GET /foundation-models", "GET /inference-profiles"]
  sibling:
    of: bedrock-runtime
    is: bedrock
    allow:
      models: ["GET /foundation-models", "GET /inference-profiles"]
bedrock-iam:
  base_url: https://bedrock-runtime.${AWS_REGION}.amazonaws.com
  fallback_base_url: https://bedrock-runtime.${AWS_DEFAULT_REGION:-us-east-1}.amazonaws.com
  key_variables: [AWS_ACCESS_KEY_ID]
  key_parts: [AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN]
  auth: { sigv4: { service: bedrock } }
