//! What an adapter says beyond the data model reaches the caller, within the limits on all of its output.

use serde_json::json;
use tolmach::{ErrorCode, Provider};

use crate::rig::{Rig, events, ok};

#[tokio::test]
async fn extras_and_custom_events_reach_the_answer() {
    let rig = Rig::new(ok).await;
    let said = ["accepted with 1", "progress with 2", "started with 3", "transcript with 4", "usage 1 with 5"];
    let answer = rig.answer(events(&[&said, &["custom {\r\n\"a\": 6\n}", "usage 2 with 7", "done"]])).await;
    let own = |number| json!({"rogue/own": number});
    let expected =
        json!({"accepted": own(1), "progress": own(2), "started": own(3), "transcript": own(4), "usage": own(7)});
    assert_eq!(json!(answer.extra), expected);
    assert_eq!(answer.custom[0].data.as_str(), r#"{"a": 6}"#, "it is one line");
}

#[tokio::test]
async fn a_description_keeps_those_that_fit() {
    let declared = json!({"rogue/huge": "x".repeat(20 << 10), "rogue/region": "eu", "tolmach/later": 1});
    let options = json!({"declare": declared});
    let rig = Rig::with(ok, |settings, _| settings.options = Some(options.into())).await;
    assert_eq!(json!(rig.provider.profile(None).unwrap().extra), json!({"rogue/region": "eu"}));
}

#[tokio::test]
async fn they_are_checked_and_counted() {
    let rig = Rig::with(ok, |settings, _| settings.limits.output_mib = Some(1)).await;
    let long = format!("\"{}\"", "x".repeat(1 << 16));
    let many_records = format!("logprobs [{}]", vec![r#"["",0,null]"#; 20_000].join(","));
    for (trick, words) in [
        (events(&[&["usage 1 with {"]]), "not JSON"),
        (events(&[&["started", "logprobs [1]"]]), "agreed form"),
        (events(&[&["started", &many_records]]), "`limits.output_mib`"),
        (json!({"repeat": [format!("usage 1 with {long}"), 4]}), "`limits.output_mib`"),
        (json!({"repeat": [format!("progress with {long}"), 4]}), "`limits.output_mib`"),
    ] {
        rig.fails(trick, ErrorCode::ContractViolation, words).await;
    }
    rig.still_works().await;
}
