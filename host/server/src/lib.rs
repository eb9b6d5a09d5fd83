//! Serves tolmach providers to OpenAI and Anthropic clients.
