openai:
  base_url: https://api.openai.com/v1
  key_variables: [OPENAI_API_KEY]
  default_model: gpt-5
  default_models:
    speech: gpt-4o-mini-tts
    transcription: whisper-1
    image: gpt-image-1
    embedding: text-embedding-3-small
  auth: bearer
  allow:
    text: ["POST /chat/completions"]
    models: ["GET /models"]
    speech: ["POST /audio/speech"]
    transcription: ["POST /audio/transcriptions"]
    image: ["POST /images/generations", "POST /images/edits"]
    embedding: ["POST /embeddings"]
