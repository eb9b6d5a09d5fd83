job: models
exchanges:
  - request: GET /v1/models
    reply:
      json: [{ model_id: a, name: A, can_do_text_to_speech: true }, { model_id: converter, can_do_text_to_speech: false }]
expect: { models: [{ id: a, name: A }] }
