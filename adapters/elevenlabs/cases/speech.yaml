name: the defaults
job: speech
request: { text: Hello. }
exchanges:
  - request: POST /v1/text-to-speech/JBFqnCBsd6RMkjVDRZzb/stream
    body: { text: Hello., model_id: null, voice_settings: null }
    reply: { headers: { content-type: audio/mpeg }, base64: SUQzBAAAAAAA }
expect: { media: [{ type: audio/mpeg, base64: SUQzBAAAAAAA }], warnings: [] }
---
name: settings
job: speech
options: { voice: v1 }
request:
  model: eleven_v4
  text: Hei.
  format: wav
  speed: 2
  language: fi
  instructions: Whisper.
  extra: { elevenlabs: { enable_logging: false, voice_settings: { stability: 0.5 } } }
exchanges:
  - request: POST /v1/text-to-speech/v1?output_format=wav_24000&enable_logging=false
    body: { model_id: eleven_v4, language_code: fi, voice_settings: { speed: 1.2, stability: 0.5 }, enable_logging: null }
    reply: { headers: { content-type: application/octet-stream }, base64: UklGRgAA }
expect: { media: [{ type: audio/wav, base64: UklGRgAA }], warnings: [ignored-setting, changed-setting] }
---
name: a format that the vendor lacks
job: speech
request: { text: Hello., format: flac }
expect: { error: unsupported }
---
name: a spent quota under the status of a bad key
job: speech
request: { text: Hello., voice: v2 }
exchanges:
  - request: POST /v1/text-to-speech/v2/stream
    reply: { status: 401, json: { detail: { status: quota_exceeded, message: You have 3 credits left. } } }
expect: { error: { code: quota, message: You have 3 credits left. } }
---
name: an unknown voice
job: speech
request: { text: Hello., voice: alloy }
exchanges:
  - request: POST /v1/text-to-speech/alloy/stream
    reply: { status: 404, json: { detail: { status: voice_not_found, message: No such voice. } } }
expect: { error: invalid-request }
---
name: a voice that is no id
job: speech
request: { text: Hello., voice: "../who?" }
expect: { error: invalid-request }
---
name: a default voice that has been retired
job: speech
request: { text: Hello. }
exchanges:
  - request: POST /v1/text-to-speech/JBFqnCBsd6RMkjVDRZzb/stream
    reply: { status: 404, json: { detail: { status: voice_not_found, message: No such voice. } } }
  - request: GET /v2/voices?voice_type=default
    reply: { json: { voices: [{ voice_id: v2 }] } }
  - request: POST /v1/text-to-speech/v2/stream
    body: { text: Hello. }
    reply: { headers: { content-type: audio/mpeg }, base64: SUQzBAAAAAAA }
expect: { media: [{ type: audio/mpeg, base64: SUQzBAAAAAAA }], warnings: [changed-setting] }
