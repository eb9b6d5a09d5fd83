//! Models with no native tool calls.

use tolmach_agent::Stop;
use tolmach_core::{ErrorCode, Message, Role};

use crate::script::*;

const ACTION: &str = "Thought: I should write it.\nAction: note\nAction Input: {\"text\": \"hi\"}";

#[tokio::test(start_paused = true)]
async fn tools_are_used_through_text() {
    let model = Model::scripted(without_tools(), [says(ACTION), says("Thought: done\nFinal Answer: It is written.")]);
    let notebook = Notebook::default();
    let outcome = run(&notebook.agent(&model.provider, trusting())).await;
    assert_eq!((outcome.stop, notebook.lines()), (Stop::Answered("It is written.".into()), vec!["hi".into()]));

    let last = model.requests().pop().unwrap();
    assert!(last.messages[0].role == Role::System && last.messages[0].text().contains("note: Writes a note"));
    assert_eq!(
        last.messages[1..],
        [Message::user("Do it"), Message::assistant(ACTION), Message::user("Observation: hi")]
    );
}

#[tokio::test(start_paused = true)]
async fn a_malformed_reply_is_corrected_but_only_twice_in_a_row() {
    let bad = || says("Action: note");
    let model = Model::scripted(without_tools(), [bad(), bad(), says(ACTION), bad(), says("Final Answer: ok")]);
    assert_eq!(run(&agent(&model, trusting())).await.stop, Stop::Answered("ok".into()));
    assert!(model.requests()[1].messages[3].text().contains("no `Action Input:`"));

    let model = Model::new(without_tools(), move |_| bad());
    let Stop::Failed(error) = run(&agent(&model, trusting())).await.stop else { panic!("it must fail") };
    assert_eq!((error.code, model.requests().len()), (ErrorCode::BadResponse, 3));
}

#[tokio::test(start_paused = true)]
async fn a_model_that_turns_out_to_have_no_tools_is_not_asked_for_them_again() {
    let model = Model::replying([fails(ErrorCode::Unsupported), says(ACTION), says("Final Answer: ok")]);
    assert_eq!(run(&agent(&model, trusting())).await.stop, Stop::Answered("ok".into()));
    assert_eq!(model.requests().iter().map(|request| request.tools.len()).collect::<Vec<_>>(), [4, 0, 0]);
}
