# It has no network. The host grants it one model's file, with the fuel, memory and concurrency that fit that model.
local:
  default_model: HuggingFaceTB/SmolLM2-135M-Instruct
  # A large model takes seconds for a token, and calls wait their turn.
  timeouts: { first_token: 900, idle: 300, read: 300, total: 14400 }
