//! The files of a Hugging Face model.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    error::{At, Result, unusable},
    source::is_plain,
};

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub const TEMPLATE: &str = "chat_template.jinja";
pub const WEIGHTS: &str = "model.safetensors";
pub const INDEX: &str = "model.safetensors.index.json";

/// The largest tokenizers take about half of this.
const MAX_TEXT_BYTES: u64 = 64 << 20;

pub struct Folder {
    pub path: PathBuf,
    pub weights: Vec<PathBuf>,
    /// Every file that the result depends on.
    pub files: Vec<PathBuf>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let weights: Vec<_> = match (path.join(WEIGHTS), path.join(INDEX)) {
            (whole, _) if whole.is_file() => vec![whole],
            (_, index) if index.is_file() => shards(&index)?.iter().map(|shard| path.join(shard)).collect(),
            _ => return Err(unusable(format_args!("{} has no {WEIGHTS} and no {INDEX}", path.display()))),
        };
        let optional = [TOKENIZER_CONFIG, TEMPLATE].map(|name| path.join(name)).into_iter().filter(|it| it.exists());
        let files = [CONFIG, TOKENIZER].map(|name| path.join(name)).into_iter().chain(optional).chain(weights.clone());
        Ok(Self { path: path.into(), files: files.collect(), weights })
    }
}

/// The names of the files that an index lists.
pub fn shards(index: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    let names = BTreeSet::from_iter(read_json::<Index>(index)?.weight_map.into_values());
    match names.iter().find(|name| !is_plain(name)) {
        Some(name) => Err(format!("{name:.64?} is not the name of a file beside it")).reading(index),
        None => Ok(names),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let text = File::open(path).and_then(|file| io::read_to_string(file.take(MAX_TEXT_BYTES + 1))).reading(path)?;
    if text.len() as u64 > MAX_TEXT_BYTES { Err("it is larger than 64 MiB").reading(path) } else { Ok(text) }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(read_text(path)?.trim_start_matches('\u{feff}')).reading(path)
}
