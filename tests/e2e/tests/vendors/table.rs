//! The table in docs/reference/adapters.md, made from what the components declare.

use std::{env, fs, path::Path};

use serde_json::json;
use tolmach::{CallOptions, JobKind, Request, bundled::ADAPTERS};
use tolmach_mock::MockVendor;
use tolmach_tests::host_with;
use tolmach_tiny_model::TinyModel;

const START: &str = "<!-- The table is generated: UPDATE_DOCS=1 cargo test --workspace --test vendors table -->\n";
const END: &str = "<!-- End of the table -->\n";

/// The best evidence for each type. Any other has only its vendor's documentation and SDK behind it.
const EVIDENCE: [(&str, &str); 4] = [
    ("live, recordings", "openai openai-responses anthropic ollama llamacpp"),
    ("live", "text-completion"),
    ("recordings", "gemini bedrock azure azure-responses cerebras deepseek groq mistral openrouter qwen together xai"),
    ("offline", "echo local"),
];

/// Capabilities, by the column that shows them and their word there.
const COLUMNS: [&[(&str, &str)]; 5] = [
    &[("image-input", "image"), ("audio-input", "audio"), ("video-input", "video"), ("document-input", "document")],
    &[("tools", "yes"), ("parallel-tools", "parallel"), ("tool-choice", "choice")],
    &[("json-object", "object"), ("json-schema", "schema")],
    &[
        ("top-k", "top-k"),
        ("min-p", "min-p"),
        ("presence-penalty", "presence"),
        ("frequency-penalty", "frequency"),
        ("repetition-penalty", "repetition"),
        ("logit-bias", "bias"),
        ("logprobs", "logprobs"),
    ],
    &[],
];

async fn row(adapter: &str, provider_type: &str) -> String {
    let vendor = MockVendor::replying([]);
    let model = tempfile::NamedTempFile::new().unwrap();
    fs::write(&model, TinyModel::endless().to_gguf()).unwrap();
    // A signature would need a region, which the mock has none of.
    let settings = if adapter == "local" { json!({"files": {"m": model.path()}}) } else { json!({"auth": "bearer"}) };
    let provider = host_with(provider_type, &vendor.url(), settings).await.provider("p").await.unwrap();
    let profile = provider.profile(None).unwrap();
    // The host adds `tokens` where it can count by itself, so only trying shows whose job it is.
    let count = provider.count_tokens(Request::prompt("Hi"), CallOptions::default()).await;
    let counts = vendor.connections() > 0 || count.is_ok_and(|count| !count.estimated);
    let is_own = |job: &JobKind| profile.jobs.contains(job) && (*job != JobKind::Tokens || counts);
    let mut cells: [Vec<&str>; 6] = Default::default();
    cells[0] = JobKind::ALL.into_iter().filter(is_own).map(JobKind::as_str).collect();
    let declared = profile.capabilities.as_deref().unwrap_or_default();
    for (cell, column) in cells[1..].iter_mut().zip(COLUMNS) {
        cell.extend(column.iter().filter(|(name, _)| declared.iter().any(|it| it == name)).map(|(_, word)| word));
    }
    let has_column = |capability: &&str| COLUMNS.concat().iter().any(|(name, _)| name == capability);
    // One word stands for all of `relay/…`.
    let words = declared.iter().filter_map(|capability| capability.split('/').next());
    cells[5].extend(words.filter(|word| !has_column(word) && *word != "schemas"));
    cells[5].sort_unstable();
    cells[5].dedup();

    let name = if adapter == provider_type {
        format!("[`{adapter}`](adapters/{adapter}.md)")
    } else {
        format!("↳ `{provider_type}`")
    };
    let evidence = EVIDENCE.iter().find(|(_, types)| types.split(' ').any(|name| name == provider_type));
    let cells = cells.map(|words| words.join(", ")).join(" | ");
    format!("| {name} | {cells} | {} |\n", evidence.map_or("documentation", |(evidence, _)| evidence))
}

#[tokio::test]
async fn the_table_of_adapters_is_up_to_date() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference");
    let mut table =
        "| Type | Jobs | Reads | Tools | JSON | Sampling | Also | Checked |\n|---|---|---|---|---|---|---|---|\n"
            .to_owned();
    for adapter in ADAPTERS {
        // The types are the manifest's top-level keys.
        let keys = adapter.manifest.lines().filter(|line| line.starts_with(char::is_alphanumeric));
        for (provider_type, _) in keys.filter_map(|line| line.split_once(':')) {
            table += &row(adapter.name, provider_type).await;
        }
    }
    let path = docs.join("adapters.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(START).unwrap();
    let (old, after) = rest.split_once(END).unwrap();
    let table = format!("\n{table}\n");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, [before, START, &table, END, after].concat()).unwrap();
    } else {
        assert!(
            old == table,
            "docs/reference/adapters.md is stale. Run `UPDATE_DOCS=1 cargo test --workspace --test vendors table`"
        );
    }
    for adapter in ADAPTERS {
        assert!(docs.join(format!("adapters/{}.md", adapter.name)).exists(), "`{}` has no page", adapter.name);
    }
}
