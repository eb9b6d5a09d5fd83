//! Runs over a router whose providers fail.

use std::sync::Arc;

use tolmach_agent::{Agent, AgentConfig, AgentEvent, State, Stop, Toolbox};
use tolmach_core::{ErrorCode, Profile, Provider};
use tolmach_router::{RouteConfig, Router, Routing};

use crate::script::*;

/// The default route is over `a` and `b`.
fn router(strategy: &str, a: &Model, b: &Model, spare: &Model) -> Arc<dyn Provider> {
    let routing =
        Routing { routes: vec![("default".into(), RouteConfig::new(strategy, ["a", "b"]))], ..Routing::default() };
    let named = [("a", a), ("b", b), ("spare", spare)];
    let builder =
        named.iter().fold(Router::builder(routing), |all, (name, model)| all.provider(*name, model.provider.clone()));
    Arc::new(builder.build().unwrap())
}

fn down() -> Model {
    Model::replying([])
}

#[tokio::test(start_paused = true)]
async fn a_run_sticks_to_one_provider() {
    let [a, b] = [(); 2].map(|()| Model::new(Profile::named("fake"), |_| notes("x")));
    run(&Notebook::default().agent(&router("weighted", &a, &b, &down()), trusting())).await;
    assert!(matches!((a.requests().len(), b.requests().len()), (20, 0) | (0, 20)));
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_breaks_off_is_discarded_and_the_run_stays_with_the_next_provider() {
    let cut = ending(notes("half"), fails(ErrorCode::Unavailable).remove(0));
    let a = Model::replying([notes("1"), cut, notes("never")]);
    let b = Model::replying([notes("2"), says("ok")]);
    let notebook = Notebook::default();
    let outcome = run(&notebook.agent(&router("fallback", &a, &b, &down()), trusting())).await;
    assert_eq!((outcome.stop, outcome.state.steps), (Stop::Answered("ok".into()), 3));
    assert_eq!(notebook.lines(), ["1", "2"]);
}

#[tokio::test(start_paused = true)]
async fn restarts_are_bounded() {
    let model = Model::new(Profile::named("fake"), |_| ending(says("half"), fails(ErrorCode::Timeout).remove(0)));
    assert_eq!((run(&agent(&model, trusting())).await.stop.as_str(), model.requests().len()), ("paused", 4));
}

#[tokio::test(start_paused = true)]
async fn a_run_goes_on_in_text_form_at_a_provider_with_no_tools() {
    let a = Model::replying([notes("1")]);
    let b = Model::scripted(without_tools(), [says("Final Answer: ok")]);
    let outcome = run(&Notebook::default().agent(&router("fallback", &a, &b, &down()), trusting())).await;
    assert_eq!(outcome.stop, Stop::Answered("ok".into()));
    assert_eq!(b.requests()[0].messages[2].text(), "Action: note\nAction Input: {\"text\":\"1\"}");
}

#[tokio::test(start_paused = true)]
async fn safe_mode_takes_over_and_when_it_fails_too_the_run_pauses() {
    let provider = router("fallback", &down(), &down(), &Model::replying([notes("1")]));
    let agent = Notebook::default().agent(&provider, AgentConfig { safe_mode: Some("spare".into()), ..trusting() });
    let (outcome, events) = resume(&agent, State::new("Do it")).await;
    assert_eq!(events.iter().filter(|event| matches!(event, AgentEvent::SafeMode(_))).count(), 2);
    assert_eq!(
        outcome.stop.to_string(),
        "paused, since no provider can answer: unavailable: every provider failed: a (unavailable: scripted); \
         b (unavailable: scripted); and in safe mode, unavailable: scripted"
    );

    let back = Model::replying([says("ok")]);
    let (outcome, _) = resume(&crate::script::agent(&back, trusting()), outcome.state).await;
    assert_eq!((outcome.stop, back.last_results()[0].2.as_str()), (Stop::Answered("ok".into()), "1"));
}

#[tokio::test(start_paused = true)]
async fn a_refused_request_is_no_outage() {
    let a = Model::replying([fails(ErrorCode::InvalidRequest)]);
    let spare = down();
    let config = AgentConfig { safe_mode: Some("spare".into()), ..trusting() };
    let outcome = run(&Notebook::default().agent(&router("fallback", &a, &down(), &spare), config)).await;
    assert_eq!((outcome.stop.as_str(), spare.requests().len()), ("failed", 0));
}

#[test]
fn a_misspelt_route_is_found_before_it_is_needed() {
    let config = AgentConfig { safe_mode: Some("sprae".into()), ..trusting() };
    let error = Agent::new(router("fallback", &down(), &down(), &down()), Toolbox::default(), config).err().unwrap();
    assert!(error.to_string().contains("`sprae`"), "{error}");
}
