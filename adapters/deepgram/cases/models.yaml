job: models
exchanges:
  - request: GET /v1/models
    reply:
      json:
        stt:
          - { canonical_name: nova-3-general, languages: [en], batch: true }
          - { canonical_name: nova-3-general, languages: [de], batch: true }
          - { canonical_name: live-only, batch: false }
        tts: [{ canonical_name: a-voice }]
expect: { models: [{ id: nova-3-general }] }
