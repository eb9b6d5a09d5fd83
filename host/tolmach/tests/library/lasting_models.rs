//! The models that a newcomer meets first must not be about to end.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;
use tolmach::{
    Profile,
    catalog::{Catalog, end_of_life},
};

const NOTICE_DAYS: i32 = 60;
/// A name in the docs is judged by its maker's list, since resellers end models on other days.
const MAKERS: [&str; 7] = ["anthropic", "deepseek", "gemini", "mistral", "openai", "qwen", "xai"];

fn ends_soon(profile: &Profile, model: &str) -> Option<String> {
    let end = end_of_life(profile.facts(Some(model))?.as_ref()).unwrap()?;
    ((end - Catalog::bundled().date()).get_days() <= NOTICE_DAYS).then(|| format!("{model} ends on {end}"))
}

fn profile(provider_type: &str) -> Profile {
    Catalog::bundled().attach(Profile::named(provider_type), None)
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(_) if path.ends_with("node_modules") || path.ends_with("target") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_default_model_ends_soon() {
    let manifests = files(Path::new(env!("CARGO_MANIFEST_DIR")).join("manifest"));
    let mut defaults = Vec::new();
    for path in manifests.iter().filter(|path| path.extension().is_some_and(|ending| ending == "yaml")) {
        let types: serde_json::Map<String, Value> = serde_saphyr::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        for (provider_type, preset) in types {
            let for_jobs = preset["default_models"].as_object().into_iter().flat_map(|jobs| jobs.values());
            let models = for_jobs.chain([&preset["default_model"]]).filter_map(Value::as_str);
            defaults.extend(models.map(|model| ends_soon(&profile(&provider_type), model)));
        }
    }
    assert!(defaults.len() > 10);
    assert_eq!(defaults.into_iter().flatten().collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn no_model_in_the_docs_or_the_examples_ends_soon() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let crates = fs::read_dir(root.join("host")).unwrap().map(|folder| folder.unwrap().path().join("examples"));
    let places = ["README.md", "docs", "examples", "edge/examples", "guest-sdk/README.md", "guest-sdk/examples"];
    let makers = MAKERS.map(profile);
    let bedrock = [profile("bedrock")];
    let mut ending = Vec::new();
    for path in places.map(|place| root.join(place)).into_iter().chain(crates).flat_map(files) {
        let text = fs::read_to_string(&path).unwrap_or_default();
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-.:".contains(letter));
        let words = words.map(|word| word.trim_end_matches(['.', ':']));
        for word in words.filter(|word| word.contains(|letter: char| letter == '-' || letter.is_ascii_digit())) {
            let found = makers.iter().chain(&bedrock).find_map(|profile| ends_soon(profile, word));
            ending.extend(found.map(|found| format!("{}: {found}", path.display())));
        }
    }
    assert_eq!(ending, [""; 0]);
}
