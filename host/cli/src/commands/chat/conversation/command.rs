//! The lines of a conversation that are for the program, and not for the model.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

pub const HELP: &str = "\
/model [NAME]  Show the model, or go on with another
/save FILE     Save the conversation: as JSON if the name ends in .json, and else as Markdown
/clear         Forget the conversation, and the copy that --continue reads
/exit          Leave
To send a line that looks like a command, begin it with a space.
";

#[derive(Debug, PartialEq)]
pub enum Command<'a> {
    Help,
    Model(Option<&'a str>),
    Save(PathBuf),
    Clear,
    Exit,
}

impl<'a> Command<'a> {
    /// A command is a slash and a word, so a line that begins with a path or a comment is none.
    pub fn in_line(line: &'a str) -> Result<Option<Self>> {
        let Some(line) = line.strip_prefix('/') else { return Ok(None) };
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if name != "?" && (name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || it == '-')) {
            return Ok(None);
        }
        let argument = Some(argument.trim().trim_matches(['"', '\''])).filter(|argument| !argument.is_empty());
        Ok(Some(match (name.to_lowercase().as_str(), argument) {
            ("help" | "?", _) => Self::Help,
            ("model", name) => Self::Model(name),
            ("save", Some(file)) => Self::Save(in_home(Path::new(file))),
            ("save", None) => bail!("name a file, as in `/save chat.md`"),
            ("clear", None) => Self::Clear,
            ("exit" | "quit", None) => Self::Exit,
            ("clear" | "exit" | "quit", Some(_)) => bail!("`/{name}` takes nothing after it"),
            _ => bail!("there is no command `/{name}`; /help lists them, and a space before a line sends it as it is"),
        }))
    }
}

/// No shell has read the line.
fn in_home(path: &Path) -> PathBuf {
    let home = path.strip_prefix("~").ok().zip(env::home_dir());
    home.map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_comments_are_for_the_model() {
        for line in ["/usr/bin/env: not found", "/* why? */", "// note", "/ 2", " /help", "/etc.d"] {
            assert_eq!(Command::in_line(line).unwrap(), None, "{line}");
        }
        assert_eq!(Command::in_line("/Save  'my chat.md' ").unwrap(), Some(Command::Save("my chat.md".into())));
        assert!(Command::in_line("/clear the air").is_err());
    }
}
