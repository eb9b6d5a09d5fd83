name: every kind of media, signed reasoning, and two calls that interleave
request:
  model: us.anthropic.claude-sonnet-4-6
  messages:
    - system: [{ text: Be brief., cache: {} }]
    - user:
        - { media: { type: image/png, base64: iVBORw0K } }
        - { media: { type: application/pdf, base64: JVBERg==, name: "my  trip.pdf" } }
        - { media: { type: audio/wav, base64: UklGRg== } }
        - { media: { type: video/quicktime, url: "s3://films/trip.mov" } }
        - Weather and time?
  tools:
    - { name: weather, description: Looks it up., parameters: { type: object } }
    - { name: now, parameters: {} }
  tool_choice: required
  reasoning_effort: low
exchanges:
  - request: POST /model/us.anthropic.claude-sonnet-4-6/converse-stream
    body:
      inferenceConfig: { maxTokens: 32000 }
      outputConfig: { effort: low }
      additionalModelRequestFields: { thinking: { type: adaptive } }
      toolConfig:
        toolChoice: { any: {} }
        tools: [{ toolSpec: { name: weather } }, { toolSpec: { name: now, inputSchema: { json: { type: object } } } }]
      system: [{ text: Be brief. }, { cachePoint: { type: default } }]
      messages:
        - role: user
          content:
            - image: { format: png, source: { bytes: iVBORw0K } }
            - document: { format: pdf, name: my trip pdf (1), source: { bytes: JVBERg== } }
            - audio: { format: wav }
            - video: { format: mov, source: { s3Location: { uri: "s3://films/trip.mov" } } }
            - text: Weather and time?
    reply:
      aws_events:
        - [messageStart, { role: assistant }]
        - [contentBlockDelta, { contentBlockIndex: 0, delta: { text: "" } }]
        - [contentBlockDelta, { contentBlockIndex: 0, delta: { reasoningContent: { text: Two things. } } }]
        - [contentBlockDelta, { contentBlockIndex: 0, delta: { reasoningContent: { signature: c2ln } } }]
        - [contentBlockStop, { contentBlockIndex: 0 }]
        - [contentBlockStart, { contentBlockIndex: 1, start: { toolUse: { toolUseId: t1, name: weather } } }]
        - [contentBlockDelta, { contentBlockIndex: 1, delta: { toolUse: { input: '{"city":' } } }]
        - [contentBlockStart, { contentBlockIndex: 2, start: { toolUse: { toolUseId: t2, name: now } } }]
        - [contentBlockStop, { contentBlockIndex: 2 }]
        - [contentBlockDelta, { contentBlockIndex: 1, delta: { toolUse: { input: '"Tromsø"}' } } }]
        - [contentBlockStop, { contentBlockIndex: 1 }]
        - [messageStop, { stopReason: tool_use }]
        - [metadata, { usage: { inputTokens: 5, outputTokens: 30, cacheReadInputTokens: 20, cacheWriteInputTokens: 100 } }]
expect:
  parts:
    - { reasoning: Two things., replay: c2ln }
    - tool_call: { id: t1, name: weather, arguments: { city: Tromsø } }
    - tool_call: { id: t2, name: now, arguments: "{}" }
  finish: { reason: tool-calls, vendor: tool_use }
  usage: { input_tokens: 125, output_tokens: 30, cache_read_tokens: 20, cache_write_tokens: 100 }
