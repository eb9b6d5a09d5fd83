name: segments and a detected language
job: transcription
request:
  model: nova-3
  audio: { type: audio/wav, text: RIFF-sound }
  timestamps: true
  extra: { deepgram: { diarize: true } }
exchanges:
  - request: POST /v1/listen?model=nova-3&language=multi&smart_format=true&utterances=true&diarize=true
    headers: { content-type: audio/wav }
    contains: [RIFF-sound]
    reply:
      json:
        metadata: { request_id: r1, duration: 2.5 }
        results:
          channels: [{ alternatives: [{ transcript: Grüß dich. Hallo., languages: [de, en] }] }]
          utterances:
            - { start: 0, end: 1, transcript: Grüß dich., speaker: 0 }
            - { start: 1.5, end: 2.5, transcript: Hallo., speaker: 1 }
expect:
  id: r1
  text: Grüß dich. Hallo.
  language: de
  segments:
    - { start_seconds: 0, end_seconds: 1, text: Grüß dich., speaker: "0" }
    - { start_seconds: 1.5, end_seconds: 2.5, text: Hallo., speaker: "1" }
  usage: { audio_seconds: 2.5 }
---
name: silence at a URL
job: transcription
request: { audio: { type: audio/mpeg, url: "https://files.example/a.mp3" }, language: en, prompt: Names }
exchanges:
  - request: POST /v1/listen?language=en
    body: { url: "https://files.example/a.mp3" }
    reply: { json: { results: { channels: [{ alternatives: [{ transcript: "" }] }] } } }
expect: { text: "", warnings: [ignored-setting] }
---
name: an unknown model
job: transcription
request: { model: nova-0, audio: { type: audio/wav, text: RIFF } }
exchanges:
  - request: POST /v1/listen
    reply:
      status: 400
      json: { err_code: Bad Request, err_msg: No such model/language/tier combination found., request_id: r2 }
expect: { error: { code: model-not-found, request_id: r2 } }
---
name: no credit
job: transcription
request: { audio: { type: audio/wav, text: RIFF } }
exchanges:
  - request: POST /v1/listen
    reply: { status: 402, json: { category: ASR_PAYMENT_REQUIRED, message: The project has no credit. } }
expect: { error: quota }
---
name: a model that detects one language
job: transcription
request: { model: nova-2, audio: { type: audio/wav, text: RIFF-sound } }
exchanges:
  - request: POST /v1/listen?model=nova-2&detect_language=true&smart_format=true
    reply: { json: { results: { channels: [{ detected_language: de, alternatives: [{ transcript: Hallo. }] }] } } }
expect: { text: Hallo., language: de }
---
name: the times of words
job: transcription
request: { audio: { type: audio/wav, base64: UklGRg== }, word_timestamps: true }
exchanges:
  - request: POST /v1/listen
    reply:
      json:
        results:
          channels:
            - alternatives:
                - { transcript: Hi., words: [{ word: hi, punctuated_word: Hi., start: 0.5, end: 1.5, speaker: 0 }] }
expect: { text: Hi., words: [{ text: Hi., start_seconds: 0.5, end_seconds: 1.5, speaker: "0" }] }
