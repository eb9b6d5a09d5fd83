# Only servers of one's own still speak it, so it has no usual address or key.
text-completion:
  auth: bearer
  allow:
    text: ["POST /completions"]
    models: ["GET /models"]
