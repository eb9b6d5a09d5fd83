//! The state file.

use std::{error::Error as _, fs};

use futures_util::StreamExt;
use tolmach_agent::{AgentEvent, State, StateFile, Stop};
use tolmach_core::{CallOptions, Profile, Role};

use crate::script::*;

/// Never edit this text: users have files like it.
const VERSION_1: &str = concat!(
    r#"{"version":1,"id":"00c0ffee0001","task":"Do it","model":"fast","config":"/etc/tolmach.yaml","steps":1,"#,
    r#""totals":{"input_tokens":10,"output_tokens":2,"tokens_partial":false,"guessed_tokens":0,"cost_usd":0.5,"#,
    r#""cost_partial":false},"answer":null,"phases_begun":0,"phase_steps":1,"corrections":0,"running":true,"#,
    r#""calls":[{"finished":{"call_id":"c0","name":"note","output":[{"text":"done"}],"is_error":false}},"running","waiting"],"#,
    r#""history":{"version":1,"messages":[{"role":"user","parts":[{"body":{"text":"Do it"}}]},{"role":"assistant","parts":["#,
    r#"{"body":{"custom":{"kind":"acme/search","data":{"z":1,"a":2}}}},"#,
    r#"{"body":{"tool_call":{"id":"c0","name":"note","arguments":"{\"text\":\"done\"}"}}},"#,
    r#"{"body":{"tool_call":{"id":"c1","name":"note","arguments":"{\"text\":\"in flight\"}"}}},"#,
    r#"{"body":{"tool_call":{"id":"c2","name":"note","arguments":"{\"text\":\"waiting\"}"}}}]}]}}"#,
);

#[tokio::test]
async fn version_1_resumes_and_only_the_waiting_tool_runs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    fs::write(&path, VERSION_1).unwrap();
    let (file, state) = StateFile::open(&path).unwrap();
    assert_eq!(serde_json::to_string(&state).unwrap(), VERSION_1);

    let model = Model::replying([says("ok")]);
    let notebook = Notebook::default();
    let agent = notebook.agent(&model.provider, trusting());
    let (_, events) = outcome(agent.run(state, Some(file), CallOptions::default()).collect().await);
    assert!(matches!(&events[0], AgentEvent::ToolInterrupted(call) if call.id == "c1"));
    let results = model.last_results();
    assert!(results[0].2 == "done" && results[1].2.contains("may or may not have taken effect"), "{results:?}");
    assert_eq!((notebook.lines(), model.requests()[0].model.as_deref()), (vec!["waiting".into()], Some("fast")));

    let (outcome, events) = resume(&agent, StateFile::open(&path).unwrap().1).await;
    assert_eq!((outcome.stop, events), (Stop::Answered("ok".into()), vec![]));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).unwrap()) & 0o777, 0o600);
}

#[tokio::test]
async fn a_run_that_is_dropped_after_any_event_finishes_with_no_tool_run_twice() {
    let model = Model::new(Profile::named("fake"), |request| {
        match request.messages.iter().filter(|message| message.role == Role::Assistant).count() {
            0 => calls(&[("note", r#"{"text":"a"}"#), ("note", r#"{"text":"b"}"#)]),
            1 => notes("c"),
            _ => says("ok"),
        }
    });
    for events_read in 1.. {
        let folder = tempfile::tempdir().unwrap();
        let notebook = Notebook::default();
        let path = folder.path().join("run.json");
        let agent = notebook.agent(&model.provider, trusting());
        let first = agent.run(State::new("Do it"), Some(StateFile::create(&path).unwrap()), CallOptions::default());
        if first.take(events_read).count().await < events_read {
            return assert!(events_read > 20);
        }
        let (outcome, events) = resume(&agent, StateFile::open(&path).unwrap().1).await;
        assert_eq!((outcome.stop, outcome.state.steps), (Stop::Answered("ok".into()), 3));
        for text in ["a", "b", "c"] {
            let quoted = format!("\"{text}\"");
            let reported =
                |event: &_| matches!(event, AgentEvent::ToolInterrupted(call) if call.arguments.contains(&quoted));
            let runs = notebook.lines().iter().filter(|line| *line == text).count();
            assert!(runs == 1 || (runs == 0 && events.iter().any(reported)), "{text} after {events_read} events");
        }
    }
}

#[test]
fn a_file_is_never_shared_overwritten_or_misread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    let refusal = |content: &str| {
        fs::write(&path, content).unwrap();
        let problem = StateFile::create(&path).unwrap_err().problem.to_string();
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
        problem
    };
    assert!(refusal("my thesis").contains("not the state of a run"));
    assert!(refusal(r#"{"version":2}"#).contains("has version 2"));
    assert!(refusal(VERSION_1).contains("unfinished run"));
    let _claimed = StateFile::open(&path).unwrap();
    assert!(
        StateFile::open(&path)
            .unwrap_err()
            .source()
            .unwrap()
            .to_string()
            .ends_with("another process is working on this run")
    );
}

#[tokio::test]
async fn no_tool_runs_once_the_state_cannot_be_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = StateFile::create(folder.path().join("run.json")).unwrap();
    let path = folder.path().to_owned();
    let model = Model::new(Profile::named("fake"), move |_| {
        fs::remove_dir_all(&path).unwrap();
        notes("a")
    });
    let notebook = Notebook::default();
    let agent = notebook.agent(&model.provider, trusting());
    let (outcome, _) = outcome(agent.run(State::new("Do it"), Some(file), CallOptions::default()).collect().await);
    assert_eq!((outcome.stop.as_str(), notebook.lines()), ("unsaved", vec![]));
}
