//! A conversation as people read and keep it.

use std::path::Path;

use anyhow::{Result, ensure};
use tolmach::{History, Message, Role};

use crate::{commands::chat::show, output::file::Destination};

/// Writes it as a `History` or as Markdown, by the file's extension.
pub async fn save(path: &Path, messages: &[Message], may_replace: bool) -> Result<()> {
    ensure!(messages.iter().any(|message| message.role != Role::System), "there is nothing to save yet");
    ensure!(may_replace || !path.exists(), "{} is there already; name another file", path.display());
    let bytes = match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        true => serde_json::to_vec(&History::from(messages.to_vec()))?,
        false => messages.iter().map(markdown).collect::<Vec<_>>().join("\n").into(),
    };
    Destination::create_private(path)?.save(&bytes).await
}

/// The latest question and answer, to remind the user.
pub fn last_turn(messages: &[Message]) -> String {
    match messages {
        [.., question, answer] => format!("\n> {}\n{}\n\n", question.text(), answer.text()),
        _ => String::new(),
    }
}

fn markdown(message: &Message) -> String {
    let heading = match message.role {
        Role::System => "## System",
        Role::User => "## User",
        Role::Assistant => "## Assistant",
    };
    let media = message.media().map(|media| format!("[{}]", media.name.as_ref().unwrap_or(&media.media_type)));
    let calls = message.tool_calls().map(|call| format!("[{} {}]", call.name, call.arguments));
    let paragraphs = [heading.into(), message.text()].into_iter().chain(media).chain(calls);
    let paragraphs: Vec<_> = paragraphs.chain([show::sources(message)]).filter(|it| !it.is_empty()).collect();
    paragraphs.join("\n\n").trim_end().to_owned() + "\n"
}
