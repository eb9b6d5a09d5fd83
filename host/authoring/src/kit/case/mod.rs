//! Cases, as their files have them.

mod exchange;
mod expect;
mod message;
mod relay;
mod request;

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::{MessageFormatter, UserMessageFormatter};
use tolmach_core::{JobKind, ModelFacts};
use tolmach_policy::BaseUrl;

pub use self::{
    exchange::{Exchange, Target},
    expect::Expect,
    request::Work,
};

/// A request, the vendor's side of it, and the answer.
#[derive(Clone, Debug)]
pub struct Case {
    /// Its file's name, and its own if it has one.
    pub name: String,
    pub(crate) provider_type: String,
    pub(crate) base_url: Option<BaseUrl>,
    pub(crate) options: Map<String, Value>,
    pub(crate) models: BTreeMap<String, ModelFacts>,
    pub(crate) files: BTreeMap<String, PathBuf>,
    pub(crate) work: Work,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) on_cancel: Option<Target>,
    pub(crate) expect: Expect,
    pub(crate) shows: Vec<String>,
}

/// Why a case can't be read or recorded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", path.display())]
pub struct CaseError {
    /// Its file or folder.
    pub path: PathBuf,
    /// The cause.
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    name: Option<String>,
    job: Option<JobKind>,
    #[serde(rename = "type")]
    provider_type: String,
    base_url: Option<String>,
    options: Map<String, Value>,
    models: BTreeMap<String, ModelFacts>,
    files: BTreeMap<String, PathBuf>,
    relay: Option<relay::WrittenRelay>,
    request: Map<String, Value>,
    exchanges: Vec<Exchange<exchange::WrittenReply>>,
    on_cancel: Option<Target>,
    expect: Map<String, Value>,
    shows: Vec<String>,
}

impl Case {
    /// The cases of a file, or of every `.yaml` file in a folder.
    pub fn read(path: &Path) -> Result<Vec<Self>, CaseError> {
        let unreadable = |error: io::Error| CaseError::new(path, error);
        if !path.is_dir() {
            return Self::parse(&fs::read_to_string(path).map_err(unreadable)?, path);
        }
        let files = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = files.map_err(unreadable)?;
        files.retain(|file| file.is_file() && file.extension().is_some_and(|end| end == "yaml" || end == "yml"));
        files.sort();
        Ok(files.iter().map(|file| Self::read(file)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The cases in the text of a file. The path names them, and the files that they use are beside it.
    pub fn parse(text: &str, path: &Path) -> Result<Vec<Self>, CaseError> {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let cases: Vec<Written> = serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
            let line = error.location().map(|location| format!("line {}: ", location.line())).unwrap_or_default();
            CaseError::new(path, line + &UserMessageFormatter.format_message(error.without_snippet()))
        })?;
        let file = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_alone = cases.len() == 1;
        let build = |(number, written): (usize, Written)| {
            let own = written.name.clone().or_else(|| (!is_alone).then(|| format!("case {number}")));
            let own = own.map(|name| format!(": {name}")).unwrap_or_default();
            Self::build(format!("{file}{own}"), written, path.parent().unwrap_or(path))
                .map_err(|why| CaseError::new(path, format!("{own}: {why}").trim_start_matches(": ")))
        };
        (1..).zip(cases).map(build).collect()
    }

    fn build(name: String, written: Written, folder: &Path) -> Result<Self, String> {
        let job = written.job.unwrap_or(JobKind::Text);
        let exchanges = (1..)
            .zip(written.exchanges)
            .map(|(number, exchange)| exchange.build(folder).map_err(|why| format!("exchange {number}: {why}")));
        let work = match written.relay {
            Some(relay) => {
                Work::Relay(relay.build(job, written.request, folder).map_err(|why| format!("relay: {why}"))?)
            }
            None => Work::read(job, written.request, folder).map_err(|why| format!("request: {why}"))?,
        };
        Ok(Self {
            name,
            provider_type: written.provider_type,
            base_url: written.base_url.map(|url| url.parse()).transpose().map_err(|why| format!("base_url: {why}"))?,
            options: written.options,
            models: written.models,
            files: written.files.into_iter().map(|(name, path)| (name, folder.join(path))).collect(),
            work,
            exchanges: exchanges.collect::<Result<_, _>>()?,
            on_cancel: written.on_cancel,
            expect: Expect::read(written.expect).map_err(|why| format!("expect: {why}"))?,
            shows: written.shows,
        })
    }
}

impl CaseError {
    pub(crate) fn new(path: &Path, why: impl ToString) -> Self {
        Self { path: path.into(), message: why.to_string() }
    }
}

/// Bytes from whichever of a case's three ways to write them was used.
fn bytes(
    text: Option<String>,
    base64: Option<String>,
    file: Option<PathBuf>,
    folder: &Path,
) -> Vec<Result<Vec<u8>, String>> {
    let decode = |text: String| {
        BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).map_err(|error| format!("base64: {error}"))
    };
    let read = |file: PathBuf| fs::read(folder.join(&file)).map_err(|error| format!("{}: {error}", file.display()));
    [text.map(|text| Ok(text.into())), base64.map(decode), file.map(read)].into_iter().flatten().collect()
}
