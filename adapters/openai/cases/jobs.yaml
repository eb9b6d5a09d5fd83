name: models
job: models
options: { organization: org-1 }
exchanges:
  - request: GET /models
    headers: { openai-organization: org-1 }
    reply: { json: { object: list, data: [{ id: large }, { id: small, context_length: 8192 }] } }
expect:
  models: [{ id: large, context_tokens: null }, { id: small, context_tokens: 8192 }]
---
name: speech
job: speech
request: { model: tts-1, text: Hello., voice: nova, format: mp3 }
exchanges:
  - request: POST /audio/speech
    body: { model: tts-1, input: Hello., voice: nova, response_format: mp3 }
    reply: { headers: { content-type: audio/mpeg }, base64: SUQzBAAAAAAAAP/7kGQAAAAAAAAAAAAA }
expect:
  media: [{ type: audio/mpeg, base64: SUQzBAAAAAAAAP/7kGQAAAAAAAAAAAAA }]
---
name: transcription
job: transcription
request: { model: whisper-1, timestamps: true, audio: { type: audio/wav, text: RIFF-sound } }
exchanges:
  - request: POST /audio/transcriptions
    contains: [whisper-1, verbose_json, RIFF-sound]
    reply:
      json: { text: Hello., language: english, duration: 1.5, segments: [{ start: 0, end: 1.5, text: " Hello." }] }
expect:
  text: Hello.
  language: english
  segments: [{ start_seconds: 0, end_seconds: 1.5, text: Hello. }]
  usage: { audio_seconds: 1.5 }
---
name: image
job: image
request: { model: gpt-image-1, prompt: A fjord, size: [1024, 1536], seed: 1 }
exchanges:
  - request: POST /images/generations
    body: { prompt: A fjord, size: 1024x1536, seed: null }
    reply: { json: { data: [{ b64_json: iVBORw0KGgo= }] } }
expect:
  media: [{ type: image/png, base64: iVBORw0KGgo= }]
  warnings: [ignored-setting]
---
name: embedding in two batches
job: embedding
options: { embedding_batch: 2 }
request: { model: small, inputs: [a, b, c] }
exchanges:
  - request: POST /embeddings
    body: { input: [a, b], encoding_format: base64 }
    reply:
      json: { data: [{ index: 1, embedding: [0.2] }, { index: 0, embedding: [0.1] }], usage: { prompt_tokens: 2 } }
  - request: POST /embeddings
    body: { input: [c] }
    reply: { json: { data: [{ index: 0, embedding: AACAPw== }], usage: { prompt_tokens: 1 } } }
expect:
  embeddings: [[0.1], [0.2], [1]]
  usage: { input_tokens: 3 }
---
name: a custom voice
job: speech
request: { model: m, text: Hello., voice: voice_1 }
exchanges:
  - request: POST /audio/speech
    body: { voice: { id: voice_1 } }
    reply: { headers: { content-type: audio/mpeg }, base64: SUQzBAAAAAAA }
expect: { media: [{ type: audio/mpeg, base64: SUQzBAAAAAAA }] }
---
name: a size as two sides
job: image
options: { image_size: sides }
request: { model: m, prompt: A fox, size: [512, 768] }
exchanges:
  - request: POST /images/generations
    body: { width: 512, height: 768, size: null }
    reply: { json: { data: [{ b64_json: UklGRgAAAABXRUJQ }] } }
expect: { media: [{ type: image/webp, base64: UklGRgAAAABXRUJQ }] }
---
name: an edit as JSON, with an aspect ratio
job: image
options: { image_size: aspect_ratio, json_edits: true }
request: { model: m, prompt: A fox, size: [2560, 1400], inputs: [{ type: image/png, base64: iVBORw0K }] }
exchanges:
  - request: POST /images/edits
    body: { aspect_ratio: "16:9", resolution: 2k, size: null, image: { url: "data:image/png;base64,iVBORw0K" } }
    reply: { json: { data: [{ b64_json: UklGRgAAAABXRUJQ }] } }
expect: { media: [{ type: image/webp, base64: UklGRgAAAABXRUJQ }], warnings: [changed-setting] }
---
name: the times of words
job: transcription
request: { model: m, audio: { type: audio/wav, base64: UklGRg== }, word_timestamps: true }
exchanges:
  - request: POST /audio/transcriptions
    contains: [verbose_json, "\r\nword\r\n"]
    reply: { json: { text: Hi., words: [{ word: " Hi", start: 0.5, end: 1.5 }] } }
expect: { text: Hi., words: [{ text: Hi, start_seconds: 0.5, end_seconds: 1.5 }] }
---
name: an edit with a mask
job: image
request:
  model: m
  prompt: A hat
  inputs: [{ type: image/png, base64: iVBORw0K }]
  mask: { type: image/png, base64: bWFzay1ieXRlcw== }
exchanges:
  - request: POST /images/edits
    contains: ['name="image"', 'name="mask"', mask-bytes]
    reply: { json: { data: [{ b64_json: iVBORw0KGgo= }] } }
expect: { media: [{ type: image/png }] }
