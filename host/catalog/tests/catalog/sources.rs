//! What is known of models stays in the catalogue.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// How models' names start. A family's bare name is a fact, and some are also kinds of adapter.
const NAME_STARTS: [&str; 16] = [
    "amazon.",
    "anthropic.",
    "chatgpt",
    "claude-",
    "deepseek-",
    "eleven_",
    "gemini-",
    "gemma-",
    "gpt-",
    "grok-",
    "llama-",
    "mistral-",
    "nova-",
    "qwen",
    "text-embedding-",
    "whisper",
];

/// Files and folders that may hold such names. Kinds of tokenizer are named after models.
const SKIPPED: [&str; 4] = ["node_modules", "target", "tests", "tokenizer"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.file_stem().is_some_and(|stem| !SKIPPED.iter().any(|name| stem == *name)));
    let found = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    found.filter(|path| path.extension().is_some_and(|end| end == "rs")).collect()
}

/// Whether a line of code has a string that starts as a model's name, or looks into the name that a request has.
fn reads_a_name(line: &str) -> bool {
    // A client's beta, and no model.
    let line = line.replace("\"claude-code-", "");
    let is_spelled = NAME_STARTS.iter().any(|start| line.contains(&format!("\"{start}")));
    let is_searched =
        ["starts_with(", "ends_with(", "contains("].iter().any(|it| line.contains(&format!("model.{it}")));
    !line.trim_start().starts_with("//") && (is_spelled || is_searched)
}

#[test]
fn no_adapter_or_dialect_compares_a_models_name() {
    assert!(reads_a_name(r#"if id.starts_with("gpt-") {"#) && reads_a_name(r#"model.contains("pro")"#));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for path in ["adapters", "edge", "guest-sdk", "host/dialect"].iter().flat_map(|folder| sources(&root.join(folder)))
    {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        assert_eq!(code.lines().find(|line| reads_a_name(line)), None, "{}: read the model's facts", path.display());
    }
}
