//! The catalogue's table of limits, prices and ends of life, from LiteLLM's.

mod prices;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use serde_json::{Map, Value, json};
use xshell::{Shell, cmd};

const PUBLISHED: &str = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
const ABOUT: &str = "Made by `cargo xtask catalog` from model_prices_and_context_window.json of LiteLLM \
    (https://github.com/BerriAI/litellm), Copyright (c) 2023 Berri AI, under the MIT licence, whose text is in \
    host/catalog/data/LICENSE-LITELLM.";

/// LiteLLM's name for each vendor, and ours.
const VENDORS: [(&str, &str); 18] = [
    ("anthropic", "anthropic"),
    ("azure", "azure"),
    ("bedrock", "bedrock"),
    ("bedrock_converse", "bedrock"),
    ("cerebras", "cerebras"),
    ("cohere", "cohere"),
    ("cohere_chat", "cohere"),
    ("dashscope", "qwen"),
    ("deepgram", "deepgram"),
    ("deepseek", "deepseek"),
    ("elevenlabs", "elevenlabs"),
    ("gemini", "gemini"),
    ("groq", "groq"),
    ("mistral", "mistral"),
    ("openai", "openai"),
    ("openrouter", "openrouter"),
    ("together_ai", "together"),
    ("xai", "xai"),
];
/// At any other vendor, a name with a slash is a price for one region or one size of picture.
const WITH_PATHS: [&str; 3] = ["groq", "openrouter", "together"];
const MODES: [&str; 7] =
    ["chat", "responses", "embedding", "rerank", "audio_speech", "audio_transcription", "image_generation"];
/// The table's price for this one is a thousand times that of its siblings.
const MISPRICED: [&str; 1] = ["embed-multilingual-light-v3.0"];

type Entry = Map<String, Value>;

#[derive(clap::Args)]
pub struct Catalog {
    /// LiteLLM's table, which its Python package has as model_prices_and_context_window_backup.json [default: download it]
    #[arg(long)]
    litellm: Option<PathBuf>,
    /// The day whose prices to take [default: today]
    #[arg(long)]
    date: Option<Date>,
    /// Where to write it
    #[arg(long, default_value = "host/catalog/data/models.json")]
    out: PathBuf,
}

impl Catalog {
    pub fn run(self, shell: &Shell) -> Result<()> {
        let source = match &self.litellm {
            Some(path) => shell.read_file(path)?,
            None => cmd!(shell, "curl --fail --silent --show-error --location {PUBLISHED}").read()?,
        };
        let entries: BTreeMap<String, Entry> = serde_json::from_str(&source).context("that is not LiteLLM's table")?;
        let date = self.date.unwrap_or_else(tolmach_catalog::today);
        let mut vendors = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (key, entry) in entries {
            if let Some((vendor, name, row)) = row(&key, as_of(entry, date)) {
                vendors.entry(vendor).or_default().insert(name, row);
            }
        }
        for (_, vendor) in VENDORS {
            ensure!(vendors.contains_key(vendor) || vendor == "elevenlabs", "the table has no models of {vendor}");
        }
        let text = written(date, &vendors);
        tolmach_catalog::Catalog::parse(&text)?;
        Ok(shell.write_file(self.out, text)?)
    }
}

/// An entry with the changes of price that are due by a day.
fn as_of(mut entry: Entry, date: Date) -> Entry {
    let Some(Value::Array(mut changes)) = entry.remove("scheduled_pricing") else { return entry };
    let due = |change: &Value| change["effective_at"].as_str()?.get(..10)?.parse::<Date>().ok();
    changes.sort_by_key(due);
    for change in changes.iter().filter(|change| due(change).is_some_and(|due| due <= date)) {
        entry.extend(change.as_object().cloned().unwrap_or_default());
    }
    entry
}

fn row(key: &str, entry: Entry) -> Option<(&'static str, String, Value)> {
    let text = |field| entry.get(field)?.as_str();
    let (theirs, vendor) = VENDORS.into_iter().find(|(theirs, _)| Some(*theirs) == text("litellm_provider"))?;
    let own = |name: &str| name.strip_prefix(&format!("{theirs}/")).unwrap_or(name).to_owned();
    let name = own(key);
    let mode = text("mode").filter(|mode| MODES.contains(mode) && (*mode != "rerank" || vendor == "cohere"))?;
    let is_plain = |name: &String| !name.contains('/') || WITH_PATHS.contains(&vendor);
    if !is_plain(&name) {
        return None;
    }
    let count = |field| Some(entry.get(field)?.as_f64().filter(|&count| count >= 1.0)? as u64);
    let needs_responses = mode == "responses" && matches!(vendor, "openai" | "azure");
    let row = without_nulls(json!({
        "context_tokens": count("max_input_tokens"),
        "max_output_tokens": count("max_output_tokens"),
        "prices": prices::of(&entry, mode).filter(|_| !MISPRICED.contains(&key)),
        "needs_wire": needs_responses.then(|| json!({"wire": "openai-responses", "when": ["always"]})),
        "end_of_life": text("deprecation_date").filter(|day| day.parse::<Date>().is_ok()),
        "successor": text("successor_model").map(own).filter(is_plain),
    }));
    (row != json!({})).then_some((vendor, name, row))
}

fn without_nulls(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key, without_nulls(value))).collect()
}

/// One model a line, so that a refresh can be reviewed.
fn written(date: Date, vendors: &BTreeMap<&str, BTreeMap<String, Value>>) -> String {
    let table = |(vendor, rows): (&&str, &BTreeMap<String, Value>)| {
        let rows: Vec<_> = rows.iter().map(|(name, row)| format!("{}:{row}", json!(name))).collect();
        format!("\"{vendor}\": {{\n{}\n}}", rows.join(",\n"))
    };
    let tables = vendors.iter().map(table).collect::<Vec<_>>().join(",\n");
    format!("{{\n\"date\": \"{date}\",\n\"about\": {},\n\"models\": {{\n{tables}\n}}\n}}\n", json!(ABOUT))
}
