//! Histories that outgrow the model.

use std::sync::atomic::{AtomicU32, Ordering};

use tolmach_agent::{AgentConfig, AgentEvent, State, Stop};
use tolmach_core::{ErrorCode, Event, FinishReason, ModelFacts, Profile, Request};
use tolmach_router::pair_tool_calls;

use crate::script::*;

const CONTEXT: u64 = 2000;

/// Every `fact-N` in a request, once.
fn facts(request: &Request) -> Vec<String> {
    let text = request.texts().join(" ");
    (0..12).map(|number| format!("fact-{number}.")).filter(|fact| text.contains(fact)).collect()
}

/// Notes twelve wordy facts, summarises without loss, and answers with the facts that it can still see.
fn forgetful(profile: Profile, words: usize) -> Model {
    let step = AtomicU32::new(0);
    Model::new(profile, move |request| {
        assert_eq!(pair_tool_calls(&mut request.messages.clone()), []);
        if request.rough_tokens() > CONTEXT {
            return fails(ErrorCode::ContextLength);
        }
        match (!request.tools.is_empty()).then(|| step.fetch_add(1, Ordering::Relaxed)) {
            Some(step @ ..12) => notes(&format!("fact-{step}. {}", "word".repeat(words))),
            _ => says(&format!("Known: {}", facts(request).join(" "))),
        }
    })
}

async fn remembers_everything(model: &Model) {
    let (outcome, events) = resume(&agent(model, trusting()), State::new("Collect the facts")).await;
    let Stop::Answered(answer) = outcome.stop else { panic!("{}", outcome.stop) };
    assert_eq!(answer.matches("fact-").count(), 12, "{answer}");
    assert!(events.iter().any(|event| matches!(event, AgentEvent::Summarised(_))));
    assert!(outcome.state.messages()[0].text().starts_with("Collect the facts"));
}

#[tokio::test(start_paused = true)]
async fn older_turns_are_summarised_before_a_known_limit_is_reached() {
    let models = [("m".into(), ModelFacts { context_tokens: Some(CONTEXT), ..ModelFacts::default() })].into();
    let model = forgetful(Profile { default_model: Some("m".into()), models, ..Profile::named("fake") }, 150);
    remembers_everything(&model).await;
    let requests = model.requests();
    assert!(requests.iter().all(|request| request.rough_tokens() <= CONTEXT));
    let summary = requests.iter().rposition(|request| request.tools.is_empty()).unwrap();
    assert!(requests[summary + 1].messages.len() > 1, "the latest turns stay as they were");
}

#[tokio::test(start_paused = true)]
async fn an_unknown_limit_is_learnt_from_the_error_even_if_one_turn_exceeds_it() {
    for words in [150, 3000] {
        remembers_everything(&forgetful(Profile::named("fake"), words)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_vendors_count_is_believed_over_the_guess() {
    let model = Model::replying([using(1700, 1, notes(&"字".repeat(200))), says("summary"), says("ok")]);
    let outcome = run(&agent(&model, AgentConfig { context_tokens: Some(CONTEXT), ..trusting() })).await;
    assert_eq!(outcome.stop, Stop::Answered("ok".into()));
}

#[tokio::test(start_paused = true)]
async fn a_task_that_is_too_long_by_itself_fails() {
    let model = forgetful(Profile::named("fake"), 0);
    let (outcome, _) = resume(&agent(&model, trusting()), State::new("word".repeat(3000))).await;
    assert_eq!((outcome.stop.as_str(), model.requests().len()), ("failed", 1));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_to_summarise_loses_no_history() {
    let refusal = ending(says("I can't."), Event::done(FinishReason::ContentFilter));
    let outcome =
        run(&agent(&Model::replying([notes("a"), fails(ErrorCode::ContextLength), refusal]), trusting())).await;
    assert_eq!((outcome.stop.as_str(), outcome.state.messages().len()), ("paused", 3));
}
