use tolmach_core::EmbeddingRequest;

use super::*;

fn one(body: &[u8], context: &Context) -> Result<Call> {
    gemini::embed_content(body, "e", context)
}

fn batch(body: &[u8], context: &Context) -> Result<Call> {
    gemini::batch_embed_contents(body, "e", context)
}

fn query(text: &str) -> Value {
    let content = json!({"role": "user", "parts": [{"text": text}]});
    json!({"model": "models/e", "content": content, "taskType": "RETRIEVAL_QUERY", "outputDimensionality": 1})
}

fn vectors(values: &[f32]) -> Vec<Event> {
    let vectors = values.iter().map(|value| Event::Embedding { values: vec![*value] });
    [started()].into_iter().chain(vectors).chain([Event::done(FinishReason::Stop)]).collect()
}

#[test]
fn each_content_gets_a_vector() {
    let call = read(batch, json!({"requests": [query("a"), query("b")]}));
    let expected = EmbeddingRequest {
        model: Some("e".into()),
        inputs: vec!["a".into(), "b".into()],
        dimensions: Some(1),
        purpose: Some("query".into()),
        ..EmbeddingRequest::default()
    };
    assert_eq!(call.job, Job::Embedding(expected));
    assert_eq!(whole(call, vectors(&[0.5, 1.5])), json!({"embeddings": [{"values": [0.5]}, {"values": [1.5]}]}));
    assert_eq!(whole(read(one, query("a")), vectors(&[0.5])), json!({"embedding": {"values": [0.5]}}));
}

#[test]
fn what_another_wire_cannot_embed_is_unsupported() {
    let mixed = json!({"requests": [query("a"), with(query("b"), json!({"taskType": "CLUSTERING"}))]});
    assert_eq!(code_of(batch, mixed), ErrorCode::Unsupported);
    assert_eq!(code_of(one, json!({"content": {"parts": [{"inlineData": {}}]}})), ErrorCode::Unsupported);
    assert!(warnings(&read(one, with(query("a"), json!({"title": "T"}))))[0].starts_with("`title` was ignored"));
}

#[test]
fn a_missing_vector_is_an_error() {
    let error = read(one, query("a")).reply.write(vectors(&[]), &mut Vec::new()).unwrap_err();
    assert_eq!(error.code, ErrorCode::BadResponse);
}
