openai:
  base_url: https://api.openai.com/v1
  key_variables: [OPENAI_API_KEY]
  default_model: gpt-5.5
  default_models:
    # All of its speech models have an end announced, so the caller has to name one.
    speech: ""
    transcription: gpt-transcribe
    image: gpt-image-2.6-flare
    embedding: text-embedding-3-small
  other_wire: { type: openai-responses, options: [organization, project, api_version, inline_system, base_model] }
  auth: bearer
  headers: [openai-organization, openai-project]
  allow:
    text: ["POST /chat/completions"]
    models: ["GET /models"]
    speech: ["POST /audio/speech"]
    transcription: ["POST /audio/transcriptions"]
    image: ["POST /images/generations", "POST /images/edits"]
    embedding: ["POST /embeddings"]
    rerank: ["POST /rerank"]

azure:
  base_url: https://${AZURE_OPENAI_RESOURCE}.openai.azure.com/openai/v1
  key_variables: [AZURE_OPENAI_API_KEY]
  other_wire: { type: azure-responses, options: [organization, project, api_version, inline_system, base_model] }
  auth: { header: api-key }

cerebras:
  base_url: https://api.cerebras.ai/v1
  key_variables: [CEREBRAS_API_KEY]
  default_model: gpt-oss-120b
  options: { jobs: [text, models], lacks: [audio-input, document-input], stream_usage: false, call_ids: any }

deepseek:
  base_url: https://api.deepseek.com
  key_variables: [DEEPSEEK_API_KEY]
  default_model: deepseek-flash
  allow:
    text: ["POST /chat/completions", "POST /beta/chat/completions"]
    models: ["GET /models"]
  options:
    jobs: [text, models]
    lacks: [audio-input, document-input, logit-bias]
    schemas: json_mode
    max_tokens_field: max_tokens
    call_ids: any
    reasoning: thinking
    efforts: { minimal: low, medium: high, xhigh: max }
    reasoning_replay: required
    prefill: prefix
    prefill_path: /beta/chat/completions

groq:
  base_url: https://api.groq.com/openai/v1
  key_variables: [GROQ_API_KEY]
  default_model: openai/gpt-oss-120b
  default_models: { speech: "", transcription: whisper-large-v3-turbo }
  options:
    jobs: [text, models, speech, transcription]
    lacks: [audio-input, document-input, presence-penalty, frequency-penalty, logit-bias, logprobs]
    stream_usage: false
    call_ids: any

llamacpp:
  base_url: http://localhost:9931/v1
  key_variables: [LLAMA_API_KEY]
  key_optional: true
  options:
    jobs: [text, models, embedding, rerank]
    lacks: [document-input]
    has: [top-k, min-p, repetition-penalty]
    repetition_penalty_field: repeat_penalty
    schemas: llamacpp
    max_tokens_field: max_tokens
    call_ids: any
    named_tool_choice: false
    prefill: plain
    prefill_echoed: whole

lmstudio:
  base_url: http://localhost:1234/v1
  key_variables: [LM_API_TOKEN]
  key_optional: true
  options:
    jobs: [text, models, embedding]
    lacks: [audio-input, document-input, json-object, logprobs]
    has: [top-k, repetition-penalty]
    repetition_penalty_field: repeat_penalty
    schemas: llamacpp
    max_tokens_field: max_tokens
    call_ids: any
    named_tool_choice: false

mistral:
  base_url: https://api.mistral.ai/v1
  key_variables: [MISTRAL_API_KEY]
  default_model: mistral-small-latest
  default_models: { embedding: mistral-embed }
  options:
    jobs: [text, models, embedding]
    lacks: [audio-input, logit-bias, logprobs]
    schemas: full
    max_tokens_field: max_tokens
    seed_field: random_seed
    stream_usage: false
    call_ids: nine
    acknowledge_results: true
    prefill: prefix
    prefill_echoed: always
    documents: document_url
    embedding_batch: 128
    embedding_floats: true
    dimensions_field: output_dimension

openrouter:
  base_url: https://openrouter.ai/api/v1
  key_variables: [OPENROUTER_API_KEY]
  default_model: openrouter/auto
  default_models: { embedding: openai/text-embedding-3-small }
  options:
    has: [top-k, min-p, repetition-penalty]
    max_tokens_field: max_tokens
    stream_usage: false
    reasoning: object
    cache_hints: true
    video_input: true
    documents: file_or_url

qwen:
  base_url: https://dashscope-intl.aliyuncs.com/compatible-mode/v1
  key_variables: [DASHSCOPE_API_KEY]
  default_model: qwen3.7-plus
  default_models: { embedding: text-embedding-v4 }
  # It embeds only ten texts at a time.
  limits: { requests: 10000 }
  options:
    jobs: [text, models, embedding]
    lacks: [audio-input, document-input, frequency-penalty, logit-bias]
    has: [top-k, repetition-penalty]
    schemas: full
    max_tokens_field: max_tokens
    call_ids: any
    reasoning: enable_thinking
    reasoning_budget_field: thinking_budget
    prefill: partial
    cache_hints: true
    video_input: true
    embedding_batch: 10
    embedding_floats: true

together:
  base_url: https://api.together.xyz/v1
  key_variables: [TOGETHER_API_KEY]
  options:
    lacks: [document-input, logprobs]
    has: [top-k, min-p, repetition-penalty]
    schemas: full
    max_tokens_field: max_tokens
    stream_usage: false
    call_ids: any
    video_input: true
    embedding_floats: true
    image_size: sides

vllm:
  base_url: http://localhost:8000/v1
  key_variables: [VLLM_API_KEY]
  key_optional: true
  options:
    jobs: [text, models, transcription, embedding, rerank]
    lacks: [document-input]
    has: [top-k, min-p, repetition-penalty]
    schemas: full
    call_ids: any
    reasoning_budget_field: thinking_token_budget
    prefill: continue
    video_input: true

xai:
  base_url: https://api.x.ai/v1
  key_variables: [XAI_API_KEY]
  default_model: grok-4.3
  default_models: { image: grok-imagine-image }
  options:
    jobs: [text, models, image]
    lacks: [audio-input, document-input, logit-bias]
    max_tokens_field: max_tokens
    call_ids: any
    image_size: aspect_ratio
    json_edits: true
