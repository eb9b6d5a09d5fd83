name: chat
relay: { endpoint: openai/chat-completions, model: m, stream: true }
request:
  { model: m, stream: true, stream_options: { include_usage: true }, new_field: [1], messages: [{ role: user, content: Hi }] }
exchanges:
  - request: POST /chat/completions
    body: { model: m, new_field: [1] }
    reply:
      events:
        - { id: c1, choices: [{ index: 0, delta: { content: Hello } }] }
        - { id: c1, choices: [{ index: 0, delta: {}, finish_reason: stop }], usage: { prompt_tokens: 3, completion_tokens: 2 } }
        - "[DONE]"
expect:
  relayed: [{ choices: [{ delta: { content: Hello } }] }, { choices: [{ finish_reason: stop }] }]
  finish: stop
  usage: { input_tokens: 3, output_tokens: 2 }
---
name: vectors of token ids
job: embedding
type: openai
relay: { endpoint: openai/embeddings, model: m }
request: { model: m, input: [[1, 2]] }
exchanges:
  - request: POST /embeddings
    body: { input: [[1, 2]] }
    reply: { json: { data: [{ index: 0, embedding: [0.5] }], usage: { prompt_tokens: 2 } } }
expect:
  relayed: { data: [{ embedding: [0.5] }] }
  usage: { input_tokens: 2 }
---
name: speech
job: speech
relay: { endpoint: openai/speech, model: m }
request: { model: m, input: Hi, voice: { id: voice_1 } }
exchanges:
  - request: POST /audio/speech
    body: { input: Hi, voice: { id: voice_1 } }
    reply: { headers: { content-type: audio/mpeg }, base64: //uQAAAA }
expect:
  relayed: { type: audio/mpeg, base64: //uQAAAA }
---
name: word times
job: transcription
relay: { endpoint: openai/transcriptions, model: m, files: { file: { type: audio/wav, text: RIFF, name: a.wav } } }
request: { model: m, response_format: verbose_json, "timestamp_granularities[]": word }
exchanges:
  - request: POST /audio/transcriptions
    contains: [RIFF, "timestamp_granularities[]"]
    reply: { json: { text: Hi, duration: 1.5, words: [{ word: Hi, start: 0.25, end: 0.5 }] } }
expect:
  relayed: { words: [{ word: Hi, start: 0.25 }] }
  usage: { audio_seconds: 1.5 }
---
name: a picture
job: image
relay: { endpoint: openai/image-generations, model: m }
request: { model: m, prompt: A fox }
exchanges:
  - request: POST /images/generations
    body: { prompt: A fox }
    reply: { json: { created: 1, data: [{ b64_json: iVBORw0K }] } }
expect:
  relayed: { data: [{ b64_json: iVBORw0K }] }
---
name: an edit
job: image
relay: { endpoint: openai/image-edits, model: m, files: { image: { type: image/png, text: dots, name: a.png } } }
request: { model: m, prompt: A red fox }
exchanges:
  - request: POST /images/edits
    contains: [dots, A red fox]
    reply: { json: { created: 1, data: [{ b64_json: iVBORw0K }] } }
expect:
  relayed: { data: [{ b64_json: iVBORw0K }] }
