//! What commands read: arguments, standard input and files.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use tolmach::{Media, Part};

use crate::output::terminal;

/// The most that is read from one file or from standard input. An hour of CD audio takes 606 MiB.
const MAX_INPUT_BYTES: u64 = 1 << 30;

/// A file's content, or standard input's for `-`.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let (source, size): (Box<dyn Read>, _) = match path.to_str() {
            Some("-") => (Box::new(io::stdin()), 0),
            _ => (Box::new(File::open(path)?), path.metadata()?.len()),
        };
        let mut content = Vec::new();
        if size <= MAX_INPUT_BYTES {
            content.reserve_exact(size as usize);
            source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut content)?;
        }
        ensure!(size.max(content.len() as u64) <= MAX_INPUT_BYTES, "it is larger than {} MiB", MAX_INPUT_BYTES >> 20);
        Ok(content)
    };
    read().with_context(|| format!("can't read {}", describe(path)))
}

/// A file's text, or standard input's for `-`.
pub fn text(path: &Path) -> Result<String> {
    decode(&bytes(path)?).with_context(|| format!("{} is not UTF-8 text", describe(path)))
}

fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])?;
    (!text.contains('\0')).then(|| text.into_owned())
}

fn describe(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// The words of the command line, or else what is piped in.
pub fn words_or_pipe(words: &[String], what: &str) -> Result<String> {
    let text = if words.is_empty() && !io::stdin().is_terminal() { text("-".as_ref())? } else { words.join(" ") };
    ensure!(!text.trim().is_empty(), "there is no {what}: give it as an argument, or pipe it in");
    Ok(text)
}

/// The texts of the command line, or else each line that is piped in.
pub fn texts_or_lines(texts: Vec<String>, what: &str) -> Result<Vec<String>> {
    if !texts.is_empty() {
        return Ok(texts);
    }
    let piped = words_or_pipe(&[], what)?.replace("\r\n", "\n");
    Ok(piped.trim_end().split(['\n', '\r']).map(String::from).collect())
}

/// What is piped in, followed by the words of the command line, as in `git diff | tolmach chat Review this`.
pub async fn pipe_and_words(words: &[String]) -> Result<String> {
    let words = words.join(" ");
    if io::stdin().is_terminal() {
        return Ok(words);
    }
    let mut reading = tokio::task::spawn_blocking(|| text("-".as_ref()));
    let piped = match tokio::time::timeout(Duration::from_secs(5), &mut reading).await {
        Ok(piped) => piped,
        Err(_) => {
            terminal::tell("note", "waiting for standard input to end; add `< /dev/null` if it holds nothing");
            reading.await
        }
    }??;
    Ok(match (piped.trim().is_empty(), words.is_empty()) {
        (true, _) => words,
        (false, true) => piped,
        (false, false) => format!("{}\n\n{words}", piped.trim_end()),
    })
}

/// A file as media, of the type that its content shows.
pub fn media(path: &Path) -> Result<Media> {
    let content = bytes(path)?;
    ensure!(!content.is_empty(), "{} is empty", describe(path));
    Ok(named_media(path, content))
}

fn named_media(path: &Path, content: Vec<u8>) -> Media {
    let kind = infer::get(&content);
    let media_type = match kind.map(|kind| kind.mime_type()) {
        Some("audio/m4a") => "audio/mp4".into(),
        Some("audio/opus") => "audio/ogg".into(),
        // Vendors know `audio/wav` and `audio/flac`, not their older spellings.
        Some(known) => known.replace("audio/x-", "audio/"),
        None => "application/octet-stream".into(),
    };
    let name = path.file_name().filter(|_| path != "-").map(|name| name.to_string_lossy().into_owned());
    Media { name, ..Media::bytes(media_type, content) }
}

/// A file or URL as part of a message. A text file goes as text, which every model reads.
pub fn attachment(source: &str) -> Result<Part> {
    if source.starts_with("https://") || source.starts_with("http://") {
        let is_pdf = source.split(['?', '#']).next().is_some_and(|path| path.to_lowercase().ends_with(".pdf"));
        return Ok(Media::url(if is_pdf { "application/pdf" } else { "image/*" }, source).into());
    }
    let content = bytes(source.as_ref())?;
    match decode(&content) {
        Some(text) if !infer::archive::is_pdf(&content) => Ok(format!("{source}:\n{text}\n").into()),
        _ if infer::get(&content).is_some() => Ok(named_media(source.as_ref(), content).into()),
        _ => bail!("{source} is not UTF-8 text, nor a known kind of image, sound, video or document"),
    }
}
