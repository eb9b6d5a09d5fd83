//! Every wire of a real llama.cpp and a real Ollama, for `make test-live`. A small model can't be relied on for more
//! than the simplest words, so these check the protocol.

use std::env;

use serde_json::{Value, json};
use tolmach::{
    Answer, CallOptions, EmbeddingRequest, ErrorCode, FinishReason, Host, Media, Message, Part, Provider, Request,
    ResponseFormat, Role, Schema,
};
use tolmach_tests::{host, program};

const QUESTION: &str = "What is the capital of France?";

struct Wire {
    name: &'static str,
    host: Host,
}

fn url(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set")).trim_end_matches('/').into()
}

/// Sixteen tokens are the least that Responses takes.
fn short(request: Request) -> Request {
    Request { max_output_tokens: Some(16), temperature: Some(0.0), ..request }
}

impl Wire {
    /// A provider of this type, whose default model is the first that the server lists.
    async fn new(name: &'static str, url: &str, options: Value) -> Self {
        println!("{name} at {url}");
        let mut entry = json!({"type": name, "base_url": url, "max_retries": 0, "options": options});
        let models = host(json!({"providers": {"p": entry}}), "").await.provider("p").await.unwrap();
        entry["default_model"] = models.models(CallOptions::default()).await.unwrap().remove(0).id.into();
        Self { name, host: host(json!({"providers": {"p": entry}}), "").await }
    }

    async fn ask(&self, request: Request) -> Answer {
        self.host.generate(request).answer().await.unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    async fn refusal(&self, request: Request) -> ErrorCode {
        self.host.generate(request).answer().await.map(|answer| answer.text()).expect_err(self.name).code
    }

    /// A streamed turn, and then a whole one that follows from it.
    async fn converses(&self) {
        let mut messages = vec![Message::system("Answer in one sentence."), Message::user(QUESTION)];
        let first = self.ask(short(Request::new(messages.clone()))).await;
        messages.extend([first.message.clone(), Message::user("What is the capital of Italy?")]);
        let second = self.ask(Request { stream: false, ..short(Request::new(messages)) }).await;
        for (answer, city) in [(&first, "Paris"), (&second, "Rome")] {
            assert!(answer.text().contains(city), "{}: {answer:?}", self.name);
            assert!(matches!(answer.finish.reason, FinishReason::Stop | FinishReason::Length), "{answer:?}");
            assert!(answer.usage.output_tokens.is_some_and(|tokens| (1..=16).contains(&tokens)), "{answer:?}");
        }
        assert!(first.usage.input_tokens > Some(10) && second.usage.input_tokens > first.usage.input_tokens);
    }

    async fn stops_at_the_limit(&self) {
        let story = short(Request::prompt("Tell a long story."));
        assert_eq!(self.ask(story).await.finish.reason, FinishReason::Length, "{}", self.name);
    }

    async fn follows_a_schema(&self) {
        let schema = json!({"type": "object", "properties": {"n": {"enum": [7]}}, "required": ["n"], "additionalProperties": false});
        let schema = Schema { name: "number".into(), description: None, schema: schema.into(), strict: None };
        let request =
            Request { response_format: Some(ResponseFormat::JsonSchema(schema)), ..Request::prompt("A number?") };
        let text = self.ask(Request { max_output_tokens: Some(32), ..short(request) }).await.text();
        assert_eq!(serde_json::from_str::<Value>(&text).ok(), Some(json!({"n": 7})), "{}: {text}", self.name);
    }

    async fn continues_a_prefill(&self) {
        for stream in [true, false] {
            let request =
                Request { prefill: Some("The capital of France is".into()), stream, ..Request::prompt(QUESTION) };
            let text = self.ask(short(request)).await.text();
            assert!(text.trim_start().starts_with("Paris"), "{}, streamed: {stream}: {text}", self.name);
        }
    }

    async fn continues_a_raw_prompt(&self) {
        let request = Request { raw_prompt: Some("1, 2, 3, 4,".into()), stop: vec!["7".into()], ..Request::default() };
        let text = self.ask(short(request)).await.text();
        assert!(text.trim_start().starts_with('5') && !text.contains('7'), "{}: {text}", self.name);
    }

    async fn refuses_a_long_prompt(&self) {
        let request = short(Request::prompt("word ".repeat(33_000)));
        assert_eq!(self.refusal(request).await, ErrorCode::ContextLength, "{}", self.name);
    }

    async fn embeds(&self) {
        let answer = self.host.embed(EmbeddingRequest::new(["a cat", "tax law", "a cat"])).answer().await.unwrap();
        let likeness =
            |other: usize| answer.embeddings[0].iter().zip(&answer.embeddings[other]).map(|(a, b)| a * b).sum();
        let (different, same): (f32, f32) = (likeness(1), likeness(2));
        assert!(same > 0.999 && different < same, "{}: {same}, {different}", self.name);
    }
}

#[tokio::test]
#[ignore = "needs a server: make test-live"]
async fn llamacpp() {
    let base = url("LLAMACPP_URL") + "/v1";
    for name in ["openai", "llamacpp", "openai-responses", "anthropic", "text-completion"] {
        let wire = Wire::new(name, &base, json!({})).await;
        wire.converses().await;
        wire.refuses_a_long_prompt().await;
        wire.stops_at_the_limit().await;
        if matches!(name, "openai" | "llamacpp") {
            wire.follows_a_schema().await;
        }
        if matches!(name, "llamacpp" | "anthropic" | "text-completion") {
            wire.continues_a_prefill().await;
        }
        if name == "text-completion" {
            wire.continues_a_raw_prompt().await;
        }
        if name == "anthropic" {
            let count = wire.host.count_tokens(Request::prompt(QUESTION), CallOptions::default()).await.unwrap();
            let used = wire.ask(short(Request::prompt(QUESTION))).await.usage.input_tokens;
            assert_eq!((Some(count.tokens), count.estimated), (used, false));
        }
    }
}

#[tokio::test]
#[ignore = "needs a server: make test-live"]
async fn ollama_under_other_vendors_wires() {
    let base = url("OLLAMA_URL") + "/v1";
    for name in ["openai", "openai-responses", "anthropic", "text-completion"] {
        let options = match name {
            // This server ignores `max_completion_tokens`.
            "openai" => json!({"max_tokens_field": "max_tokens"}),
            // It puts every prompt through the model's template itself.
            "text-completion" => json!({"template": "plain"}),
            _ => json!({}),
        };
        let wire = Wire::new(name, &base, options).await;
        wire.converses().await;
        wire.stops_at_the_limit().await;
        if name == "openai" {
            wire.follows_a_schema().await;
            wire.embeds().await;
        }
        assert_eq!(wire.refusal(Request::prompt("Hi").model("p/not-installed")).await, ErrorCode::ModelNotFound);
    }
}

#[tokio::test]
#[ignore = "needs a server: make test-live"]
async fn ollama_on_its_own_wire() {
    let base = url("OLLAMA_URL");
    let wire = Wire::new("ollama", &base, json!({"parameters": {"num_ctx": 2048}})).await;
    wire.converses().await;
    wire.stops_at_the_limit().await;
    wire.follows_a_schema().await;
    wire.continues_a_raw_prompt().await;
    wire.refuses_a_long_prompt().await;
    wire.embeds().await;

    // The server's own way with a long history is to forget its start.
    let history = [Message::user("word ".repeat(3000)), Message::assistant("Yes."), Message::user(QUESTION)];
    assert_eq!(wire.refusal(short(Request::new(history))).await, ErrorCode::ContextLength);
    let long = wire.host.embed(EmbeddingRequest::new(["word ".repeat(3000)])).answer().await;
    assert_eq!(long.unwrap_err().code, ErrorCode::ContextLength);

    // The model neither reasons nor sees.
    let effort = wire.ask(Request { reasoning_effort: Some("low".into()), ..short(Request::prompt(QUESTION)) }).await;
    assert_eq!(effort.warnings[0].code, "ignored-setting");
    let picture = Message::new(Role::User, [Part::from(QUESTION), Media::bytes("image/png", "x").into()]);
    assert_eq!(wire.refusal(Request::new([picture])).await, ErrorCode::Unsupported);
    assert_eq!(wire.refusal(Request::prompt("Hi").model("p/not-installed")).await, ErrorCode::ModelNotFound);

    let arguments = ["chat", "-m", "ollama", "-t", "0", "--max-output-tokens", "16", QUESTION];
    let output = program().env("OLLAMA_HOST", &base).args(arguments).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("Paris"), "{output:?}");
}
