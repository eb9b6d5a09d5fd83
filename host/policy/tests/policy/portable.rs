//! Values that cross only to an adapter that declares them.

use serde_json::{from_value, json};
use tolmach_core::{
    BlockKind, Endpoint, Event, FinishReason, Job, JobKind, Logprob, Profile, Request, Sampling, WireRequest,
};
use tolmach_policy::{EventChecker, Issuer, Terms};

use crate::tuning::{request, terms};

fn declaring(kind: &str, capabilities: &[&str], defaults: serde_json::Value) -> Terms {
    let capabilities = Some(capabilities.iter().map(|&word| word.into()).collect());
    let profile = Profile { capabilities, ..Profile::named(kind) }.into();
    Terms { profile, defaults: from_value(defaults).unwrap(), ..terms(kind, &json!({})) }
}

#[test]
fn defaults_fill_in_a_request_and_a_relayed_body() {
    let defaults = json!({"top_k": 5, "presence_penalty": 0.5, "min_p": 0.1});
    let terms = declaring("gemini", &["top-k", "presence-penalty"], defaults);
    let mut job = Job::Text(request(&json!({"top_k": 9})));
    terms.admit(JobKind::Text, &mut job).unwrap();
    let Job::Text(mut sent) = job else { panic!() };
    let translated = terms.fit(&mut sent, &[]).unwrap();
    assert_eq!(sent.sampling(), Sampling { top_k: Some(9), presence_penalty: Some(0.5), ..Sampling::default() });

    let endpoint = Endpoint { name: "gemini/generate-content", job: JobKind::Text, may_need: &[] };
    let fields = vec![("generationConfig".into(), r#"{"topK":9}"#.into())];
    let mut body = WireRequest { fields, ..WireRequest::default() };
    let relayed = terms.fit_relayed(&endpoint, None, &mut body, &[]).unwrap();
    assert_eq!(body.fields[0].1, r#"{"topK":9,"presence_penalty":0.5}"#);
    assert_eq!(relayed.warnings, translated.warnings);
    assert!(relayed.warnings[0].message.starts_with("`min_p` was left out"));
}

#[test]
fn a_value_that_the_model_refuses_is_left_out() {
    let terms = terms("openai", &json!({"refuses": {"min_p": "always", "logprobs": "always"}}));
    let mut sent = request(&json!({"min_p": 0.1, "logprobs": 2, "top_k": 3}));
    assert_eq!(terms.fit(&mut sent, &[]).unwrap().warnings.len(), 2);
    assert_eq!(sent.sampling(), Sampling { top_k: Some(3), ..Sampling::default() });
}

#[test]
fn what_makes_no_sense_is_refused() {
    for (request, words) in [
        (Request { min_p: Some(f64::NAN), ..Request::prompt("Hi") }, "finite"),
        (Request { logit_bias: Some([(1, f64::INFINITY)].into()), ..Request::prompt("Hi") }, "finite"),
        (Request { suffix: Some("}".into()), ..Request::prompt("Hi") }, "raw prompt"),
    ] {
        let error = terms("openai", &json!({})).admit(JobKind::Text, &mut Job::Text(request)).err().unwrap();
        assert!(error.message.contains(words), "{error}");
    }
}

/// What the caller gets of the text `a, b`, with these tokens' log probabilities before it.
fn answered(settings: serde_json::Value, tokens: &[&str]) -> Vec<Event> {
    let terms = terms("openai-responses", &json!({}));
    let mut request = request(&settings);
    let mut checker = EventChecker::new(&Job::Text(request.clone()));
    checker.fit(&mut request, &terms, &[]).unwrap();
    let tokens = Vec::from_iter(tokens.iter().map(|&token| Logprob { token: token.into(), ..Logprob::default() }));
    let mut events = Vec::from_iter((!tokens.is_empty()).then_some(Event::Logprobs { tokens }));
    events.push(Event::BlockStart { index: 0, kind: BlockKind::Text });
    events.extend([
        Event::Text { index: 0, text: "a, b".into() },
        Event::block_end(0),
        Event::done(FinishReason::Stop),
    ]);
    checker.check(events.into_iter().map(Ok), &Issuer::new(&terms, None, None)).unwrap();
    checker.take_events()
}

#[test]
fn logprobs_end_where_the_host_cuts_the_answer() {
    let events = answered(json!({"logprobs": 0, "stop": [", "]}), &["a", ",", " ", "b"]);
    let tokens = events.iter().flat_map(|event| if let Event::Logprobs { tokens } = event { &tokens[..] } else { &[] });
    assert_eq!(Vec::from_iter(tokens.map(|token| &*token.token)), ["a", ",", " "]);
}

#[test]
fn a_vendor_that_ignores_logprobs_does_not_do_so_in_silence() {
    let is_warned = |tokens| answered(json!({"logprobs": 0}), tokens).iter().any(|it| matches!(it, Event::Warning(_)));
    assert_eq!([is_warned(&[]), is_warned(&["a"])], [true, false]);
}

#[cfg(feature = "bindings")]
#[test]
fn each_vector_keeps_its_own_extra() {
    use tolmach_core::{Answer, EmbeddingRequest};
    use tolmach_policy::{Lifter, wit::events};

    let vector = |extra| events::Event::Embedding(events::Vector { values: vec![0.5], extra });
    let started = events::Event::Started(events::Started { model: None, id: None, extra: Vec::new() });
    let batch = [started, vector(Vec::new()), vector(vec![("acme/truncated".into(), "true".into())])];
    let mut lifter = Lifter::new(1 << 20);
    let mut checker = EventChecker::new(&Job::Embedding(EmbeddingRequest::new(["a", "b"])));
    let terms = terms("acme", &json!({}));
    checker.check(batch.into_iter().map(|event| lifter.event(event)), &Issuer::new(&terms, None, None)).unwrap();
    let mut answer = Answer::default();
    checker.take_events().into_iter().for_each(|event| answer.push(event).unwrap());
    assert_eq!(json!(answer.extra), json!({"embeddings": {"1": {"acme/truncated": true}}}));
}
