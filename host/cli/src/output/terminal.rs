//! Showing other people's text on a terminal.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, IsTerminal, Write},
};

/// The same text, unable to move the cursor, change a setting or reverse what follows.
///
/// Control characters become JSON's escapes, so JSON stays valid and means the same.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    let is_harmful = |c: char| c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{202d}' | '\u{202e}');
    if !text.contains(is_harmful) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            // It is nearly always half of a line ending.
            '\r' => {}
            harmful if is_harmful(harmful) => shown += &format!("\\u{:04x}", u32::from(harmful)),
            other => shown.push(other),
        }
    }
    shown.into()
}

/// Writes a line such as `warning: …` to standard error.
pub fn tell(kind: &str, message: impl Display) {
    aside(&format!("{kind}: {message}\n"));
}

/// Writes to standard error. If that is closed there is nobody to tell.
pub fn aside(text: &str) {
    io::stderr().write_all(escape_controls(text).as_bytes()).ok();
}

/// Whether there is someone to [`ask`].
pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question whose answer is no unless the user says yes.
pub async fn ask(question: &str) -> bool {
    let line = read_line(&format!("{question} [y/N] ")).await;
    line.is_some_and(|line| matches!(line.to_lowercase().as_str(), "y" | "yes"))
}

/// What the user types after a prompt, trimmed, or nothing at the end of input.
pub async fn read_line(prompt: &str) -> Option<String> {
    aside(prompt);
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
    Some(line.ok()??.ok()?.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(
            escape_controls("a\x1b[2J\u{9b}1m\x07\x08\x7f\r\n\té"),
            "a\\u001b[2J\\u009b1m\\u0007\\u0008\\u007f\n\té"
        );
    }

    #[test]
    fn json_keeps_its_meaning() {
        let text = "\u{9b}\x1b\r\u{202e}\\";
        assert_eq!(
            serde_json::from_str::<String>(&escape_controls(&serde_json::to_string(text).unwrap())).unwrap(),
            text
        );
    }
}
