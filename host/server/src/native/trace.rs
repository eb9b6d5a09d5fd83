//! OpenTelemetry spans: one for a request by the HTTP conventions, and one for each attempt by the GenAI conventions.
//!
//! They are made when the request has ended, from its summary, so a call that is under way pays nothing for them.

use std::time::{Instant, SystemTime};

use http::{HeaderMap, Method, Version, request::Parts};
use opentelemetry::{
    Array, Context, KeyValue, Value,
    global::{self, BoxedSpan, BoxedTracer},
    propagation::Extractor,
    trace::{Span, SpanBuilder, SpanKind, Status, TraceContextExt, TraceId},
};
use tolmach_core::{Attempt, ErrorCode, FinishReason, JobKind};
use tolmach_dialect::Api;

use crate::{
    Backend,
    endpoint::Endpoint,
    summary::{Summary, plain, rounded},
};

const METHODS: [&str; 9] = ["GET", "POST", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE"];

/// What a request's spans need from its head.
pub struct Trace {
    parent: Context,
    method: Method,
    version: Version,
    began: Instant,
    began_at: SystemTime,
}

impl Trace {
    pub fn begin(head: &Parts) -> Box<Self> {
        let parent = global::get_text_map_propagator(|propagator| propagator.extract(&Headers(&head.headers)));
        let method = head.method.clone();
        Box::new(Self { parent, method, version: head.version, began: Instant::now(), began_at: SystemTime::now() })
    }

    /// Makes the spans. Gives the trace's id if it is sampled.
    pub fn end(&self, tracer: &BoxedTracer, summary: &Summary<'_>, backend: &Backend) -> Option<TraceId> {
        let method = METHODS.into_iter().find(|known| *known == self.method.as_str());
        let route = (summary.endpoint != Endpoint::Unknown).then(|| summary.endpoint.label());
        let builder = SpanBuilder::from_name(span_name(method.unwrap_or("HTTP"), route)).with_kind(SpanKind::Server);
        let mut span = builder.with_start_time(self.began_at).start_with_context(tracer, &self.parent);
        if !span.is_recording() {
            return None;
        }
        set(&mut span, "http.request.method", method.or(Some("_OTHER")));
        set(&mut span, "http.route", route);
        set(&mut span, "http.response.status_code", Some(i64::from(summary.status)));
        set(&mut span, "network.protocol.version", version_name(self.version));
        set(&mut span, "tolmach.request.id", Some(summary.id.to_owned()));
        set(&mut span, "tolmach.key.name", summary.key.map(str::to_owned));
        set(&mut span, "tolmach.model", name(summary.model));
        set(&mut span, "tolmach.cost_usd", summary.cost_usd());
        let is_cut = summary.status == 200 && summary.error.is_some();
        set_outcome(&mut span, summary.outcome, summary.status >= 500 || is_cut);

        let context = self.parent.with_span(span);
        if let Endpoint::Api(api) = summary.endpoint {
            for (number, attempt) in summary.attempts.iter().enumerate() {
                let Some(began) = attempt.began else { continue };
                let began_at = self.began_at + began.saturating_duration_since(self.began);
                let builder = attempt_span(api, attempt, backend).with_start_time(began_at);
                let mut span = builder.start_with_context(tracer, &context);
                describe_attempt(&mut span, attempt, summary);
                if number + 1 == summary.attempts.len() && summary.answering_provider().is_some() {
                    describe_answer(&mut span, attempt, summary);
                    let first_chunk = summary.first_content.filter(|_| summary.is_stream);
                    let wait = first_chunk.map(|time| (self.began + time).saturating_duration_since(began));
                    set(&mut span, "gen_ai.response.time_to_first_chunk", wait.map(|wait| wait.as_secs_f64()));
                }
                span.end_with_timestamp(began_at + attempt.elapsed);
            }
        }
        context.span().end_with_timestamp(self.began_at + self.began.elapsed());
        Some(context.span().span_context().trace_id())
    }
}

/// An attempt's span, with the attributes that samplers may decide by.
fn attempt_span(api: Api, attempt: &Attempt, backend: &Backend) -> SpanBuilder {
    let (operation, output) = match api.endpoint().job {
        JobKind::Text if api == Api::Completions => ("text_completion", None),
        JobKind::Text => ("chat", None),
        JobKind::Embedding => ("embeddings", None),
        JobKind::Speech => ("generate_content", Some("speech")),
        JobKind::Image => ("generate_content", Some("image")),
        // The conventions have no word for the others.
        job => (job.as_str(), None),
    };
    let model = name(attempt.model.as_deref());
    let provider_type =
        backend.providers.get(&attempt.provider).map_or(&attempt.provider, |known| &known.provider_type);
    let builder = SpanBuilder::from_name(span_name(operation, model.as_deref())).with_kind(SpanKind::Client);
    let mut attributes = vec![
        KeyValue::new("gen_ai.operation.name", operation),
        KeyValue::new("gen_ai.provider.name", vendor_name(provider_type).to_owned()),
    ];
    attributes.extend(model.map(|model| KeyValue::new("gen_ai.request.model", model)));
    attributes.extend(output.map(|output| KeyValue::new("gen_ai.output.type", output)));
    builder.with_attributes(attributes)
}

fn describe_attempt(span: &mut BoxedSpan, attempt: &Attempt, summary: &Summary<'_>) {
    let usage = &attempt.usage;
    for (key, count) in [
        ("gen_ai.usage.input_tokens", usage.input_tokens),
        ("gen_ai.usage.output_tokens", usage.output_tokens),
        ("gen_ai.usage.cache_read.input_tokens", usage.cache_read_tokens),
        ("gen_ai.usage.cache_write.input_tokens", usage.cache_write_tokens),
        ("gen_ai.usage.reasoning.output_tokens", usage.reasoning_tokens),
    ] {
        set(span, key, count.and_then(|count| i64::try_from(count).ok()));
    }
    set(span, "gen_ai.request.stream", summary.is_stream.then_some(true));
    set(span, "tolmach.provider", Some(attempt.provider.clone()));
    set(span, "tolmach.cost_usd", attempt.cost_usd.map(rounded));
    set(span, "tolmach.estimated", attempt.estimated.then_some(true));
    // Losing a race, or a client that leaves, is no error of the provider's.
    let is_error = attempt.code.is_some_and(|code| code != ErrorCode::Cancelled);
    set_outcome(span, attempt.code.map_or("ok", ErrorCode::as_str), is_error);
}

fn describe_answer(span: &mut BoxedSpan, attempt: &Attempt, summary: &Summary<'_>) {
    let Some(answer) = summary.answer else { return };
    set(span, "gen_ai.response.model", name(summary.response_model()));
    set(span, "gen_ai.response.id", name(answer.id.as_deref()));
    let reason = match answer.finish.reason {
        _ if attempt.code.is_some() => return,
        FinishReason::Stop => "stop",
        FinishReason::Length => "length",
        FinishReason::ToolCalls => "tool_call",
        FinishReason::ContentFilter => "content_filter",
        _ => "other",
    };
    set(span, "gen_ai.response.finish_reasons", Some(Value::Array(Array::String(vec![reason.into()]))));
}

fn set_outcome(span: &mut BoxedSpan, outcome: &'static str, is_error: bool) {
    set(span, "tolmach.outcome", Some(outcome));
    if is_error {
        set(span, "error.type", Some(outcome));
        span.set_status(Status::error(outcome));
    }
}

fn set(span: &mut BoxedSpan, key: &'static str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        span.set_attribute(KeyValue::new(key, value));
    }
}

fn name(chosen: Option<&str>) -> Option<String> {
    chosen.and_then(plain).map(str::to_owned)
}

fn span_name(verb: &str, object: Option<&str>) -> String {
    object.map_or_else(|| verb.to_owned(), |object| format!("{verb} {object}"))
}

/// What the conventions call the vendor behind a type of provider.
fn vendor_name(provider_type: &str) -> &str {
    match provider_type {
        "openai-responses" => "openai",
        "azure" | "azure-responses" => "azure.ai.openai",
        "bedrock" | "bedrock-iam" => "aws.bedrock",
        "gemini" => "gcp.gemini",
        "vertex" | "vertex-anthropic" => "gcp.vertex_ai",
        "mistral" => "mistral_ai",
        "xai" => "x_ai",
        same => same,
    }
}

fn version_name(version: Version) -> Option<&'static str> {
    match version {
        Version::HTTP_10 => Some("1.0"),
        Version::HTTP_11 => Some("1.1"),
        Version::HTTP_2 => Some("2"),
        _ => None,
    }
}

struct Headers<'a>(&'a HeaderMap);

impl Extractor for Headers<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(http::HeaderName::as_str).collect()
    }
}
