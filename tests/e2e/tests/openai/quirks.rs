//! Ways in which compatible servers depart from OpenAI, each sent a few bytes at a time.

use bytes::Bytes;
use serde_json::{Value, json};
use tolmach::{ErrorCode, FinishReason};
use tolmach_mock::{Reply, openai};

use crate::answer;

fn dribbled(body: String) -> Reply {
    Reply::sse().chunks(body.as_bytes().chunks(5).map(Bytes::copy_from_slice).collect::<Vec<_>>())
}

fn events(chunks: &[Value]) -> String {
    chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect()
}

fn stop() -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})
}

#[tokio::test]
async fn the_text_is_the_same_in_any_wrapping() {
    const TEXT: &str = "Smörgås 山 🦉";
    let plain = events(&[openai::text(TEXT), stop()]);
    let whole = json!({"choices": [{"message": {"content": TEXT}, "finish_reason": "eos"}]});
    let bodies = [
        ("no [DONE]", plain.clone()),
        ("no last blank line", plain.trim_end().into()),
        ("CR LF, a BOM and comments", format!("\u{feff}: wait\n\n{plain}:\n\ndata: [DONE]\n\n").replace('\n', "\r\n")),
        ("CR and no spaces", plain.replace('\n', "\r").replace("data: ", "data:")),
        ("a gateway's own events", format!("event: ping\ndata: hello\n\n{plain}")),
        (
            "Azure's filter",
            events(&[json!({"id": "", "choices": []}), openai::text(TEXT), stop(), json!({"choices": [{}]})]),
        ),
        ("parts", events(&[openai::delta(json!({"content": [{"type": "text", "text": TEXT}]})), stop()])),
        ("a whole reply after a wait", format!("\n\n\n{whole:#}")),
    ];
    for (quirk, body) in bodies {
        let answer = answer(dribbled(body)).await.unwrap_or_else(|error| panic!("{quirk}: {error}"));
        assert_eq!((&*answer.text(), answer.finish.reason), (TEXT, FinishReason::Stop), "{quirk}");
    }
}

#[tokio::test]
async fn calls_with_no_index_and_no_id_are_kept_apart_and_named() {
    let call =
        |port| openai::delta(json!({"tool_calls": [{"function": {"name": "tide", "arguments": {"port": port}}}]}));
    let answer = answer(dribbled(events(&[call(1), call(2), stop()]))).await.unwrap();
    let calls: Vec<_> = answer.message.tool_calls().collect();
    assert_eq!([&calls[0].arguments, &calls[1].arguments], [r#"{"port":1}"#, r#"{"port":2}"#]);
    assert!(!calls[0].id.is_empty() && calls[0].id != calls[1].id);
    assert_eq!((answer.finish.reason, answer.finish.vendor.as_deref()), (FinishReason::ToolCalls, Some("stop")));
}

#[tokio::test]
async fn usage_is_found_after_the_finish_and_under_groqs_name() {
    let usage = json!({"prompt_tokens": 50, "completion_tokens": 2, "total_tokens": 122});
    for last in [json!({"choices": [], "usage": usage}), json!({"choices": [], "x_groq": {"usage": usage}})] {
        let usage = answer(dribbled(events(&[stop(), last]))).await.unwrap().usage;
        assert_eq!((usage.input_tokens, usage.output_tokens, usage.reasoning_tokens), (Some(50), Some(72), Some(70)));
    }
}

#[tokio::test]
async fn an_error_has_one_class_under_any_status() {
    let error = json!({"error": {"type": "insufficient_quota", "message": "No funds."}});
    let in_stream = dribbled(events(&[openai::text("So"), error.clone()]));
    for reply in [Reply::json(429, &error), Reply::json(200, &error), in_stream] {
        assert_eq!(answer(reply).await.unwrap_err().code, ErrorCode::Quota);
    }
}
