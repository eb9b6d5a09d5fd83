//! Phases, limits and totals.

use std::time::Duration;

use futures_util::StreamExt;
use serde_json::{from_value, json};
use tokio::time::Instant;
use tolmach_agent::{AgentConfig, AgentEvent, State, Stop};
use tolmach_core::{CallOptions, CancellationToken, ErrorCode, Event, FinishReason, Profile, ToolChoice};

use crate::script::*;

fn endless() -> Model {
    Model::new(Profile::named("fake"), |_| using(70, 30, calls(&[("nap", r#"{"seconds":10}"#)])))
}

#[tokio::test(start_paused = true)]
async fn the_events_tell_the_run_in_order() {
    let (_, events) = resume(&agent(&Model::replying([notes("a"), says("ok")]), trusting()), State::new("Do it")).await;
    let name = |event: &AgentEvent| format!("{event:?}").split('(').next().unwrap().to_owned();
    let mut names: Vec<_> = events.iter().map(name).collect();
    names.dedup();
    assert_eq!(names.join(" "), "Step Model Replied ToolStarted ToolFinished Step Model Replied");
}

#[tokio::test(start_paused = true)]
async fn each_limit_stops_the_run_and_says_so() {
    let cases = [
        (trusting(), Stop::StepLimit, 20),
        (AgentConfig { max_tokens: Some(250), ..trusting() }, Stop::TokenLimit, 3),
        (AgentConfig { max_seconds: Some(35), ..trusting() }, Stop::TimeLimit, 4),
    ];
    for (config, stop, steps) in cases {
        let outcome = run(&agent(&endless(), config)).await;
        assert_eq!((outcome.stop, outcome.state.steps), (stop, steps));
    }
}

#[tokio::test(start_paused = true)]
async fn the_limit_on_tokens_holds_where_the_vendor_gives_no_count() {
    let model = Model::new(Profile::named("fake"), |_| notes(&"word".repeat(100)));
    let outcome = run(&agent(&model, AgentConfig { max_tokens: Some(1000), ..trusting() })).await;
    assert_eq!((outcome.stop, outcome.state.steps), (Stop::TokenLimit, 3));
    assert_eq!(outcome.state.totals.to_string(), "0 input and 0 output tokens (partial), cost unknown");
}

#[tokio::test(start_paused = true)]
async fn an_interrupt_does_not_wait_for_a_tool() {
    let agent = agent(&endless(), trusting());
    let cancel = CancellationToken::new();
    let start = Instant::now();
    let options = CallOptions { cancel: Some(cancel.clone()), ..CallOptions::default() };
    let interrupt = async {
        tokio::time::sleep(Duration::from_secs(15)).await;
        cancel.cancel();
    };
    let (events, ()) = tokio::join!(agent.run(State::new("Do it"), None, options).collect(), interrupt);
    assert_eq!((outcome(events).0.stop, start.elapsed().as_secs()), (Stop::Interrupted, 15));
}

#[tokio::test(start_paused = true)]
async fn totals_are_marked_partial_where_a_count_was_unknown() {
    let totals =
        async |last| run(&agent(&Model::replying([using(10, 2, notes("a")), last]), trusting())).await.state.totals;
    assert_eq!(totals(using(20, 3, says("ok"))).await.to_string(), "30 input and 5 output tokens, $1.0000");
    assert_eq!(totals(says("ok")).await.to_string(), "10 input and 2 output tokens (partial), $0.5000 (partial)");
}

#[tokio::test(start_paused = true)]
async fn phases_have_their_own_models_tools_and_limits() {
    let phases = json!([
        {"name": "planning", "model": "smart"},
        {"name": "gathering", "max_steps": 2},
        {"name": "rhyming", "instructions": "Make it rhyme.", "model": "poet", "tools": false, "max_steps": 2},
    ]);
    let config = AgentConfig { phases: from_value(phases).unwrap(), model: Some("usual".into()), ..trusting() };
    let model = Model::replying([
        ending(says("pla"), Event::done(FinishReason::Length)),
        notes("a"),
        notes("b"),
        notes("too late"),
        says("poem"),
    ]);
    let notebook = Notebook::default();
    assert_eq!(run(&notebook.agent(&model.provider, config.clone())).await.stop, Stop::Answered("poem".into()));

    let requests = model.requests();
    let asked: Vec<_> =
        requests.iter().map(|r| (r.model.as_deref().unwrap(), r.tool_choice != Some(ToolChoice::None))).collect();
    assert_eq!(asked, [("smart", false), ("usual", true), ("usual", true), ("poet", false), ("poet", false)]);
    assert_eq!(requests[3].messages.last().unwrap().text(), "Make it rhyme.");
    assert_eq!(notebook.lines(), ["a", "b"]);

    let model = Model::replying([says("plan"), says("found"), notes("a"), notes("b")]);
    assert_eq!(run(&agent(&model, config)).await.stop, Stop::StepLimit);
}

#[tokio::test(start_paused = true)]
async fn only_a_whole_reply_is_an_answer() {
    let finishing = |text, reason| ending(says(text), Event::done(reason));
    let replies =
        [finishing("wait", FinishReason::Paused), says(" "), finishing("hal", FinishReason::Length), says("whole")];
    assert_eq!(run(&agent(&Model::replying(replies), trusting())).await.stop, Stop::Answered("whole".into()));

    let refusing = Model::replying([finishing("No.", FinishReason::ContentFilter)]);
    let Stop::Failed(error) = run(&agent(&refusing, trusting())).await.stop else { panic!("it must fail") };
    assert_eq!(error.code, ErrorCode::ContentFilter);
}

#[test]
fn every_problem_in_the_configuration_is_listed() {
    let servers = json!({"a__b": {"command": "x"}, "a_": {"command": "x"}, "my_files-2": {"command": "x"}});
    let config: AgentConfig =
        from_value(json!({"max_steps": 0, "phases": [{"name": "mine"}], "mcp_servers": servers})).unwrap();
    let keys: Vec<_> = config.problems().into_iter().map(|(key, _)| key).collect();
    assert_eq!(keys, ["max_steps", "phases[0]", "mcp_servers.a_", "mcp_servers.a__b"]);
}
