//! The bundled adapters, as real components over real sockets.

mod ai_horde;
mod anthropic;
mod audio;
mod bedrock;
mod cohere;
mod conversation;
mod gemini;
mod live;
mod ollama;
mod openai_responses;
mod recordings;
mod refusals;
mod table;
mod text_completion;
