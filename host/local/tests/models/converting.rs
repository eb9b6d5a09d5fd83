use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tolmach_local::{FetchProgress, Fit, ModelError, Stage};
use tolmach_tiny_model::TinyModel;

use crate::{Files, Home, changed, gguf};

fn usual() -> Files {
    TinyModel::seeded(1).to_folder("BF16", 1)
}

#[tokio::test]
async fn every_type_and_sharding_gives_the_models_own_numbers() {
    let model = TinyModel::seeded(1);
    let original = tempfile::NamedTempFile::new().unwrap();
    fs::write(&original, TinyModel { tensors: [].into(), ..model.clone() }.to_gguf()).unwrap();
    for (dtype, shards) in [("BF16", 1), ("F16", 3), ("F32", 2)] {
        let home = Home::new(None);
        let path = home.convert(&model.to_folder(dtype, shards)).await.unwrap();
        let gguf::Gguf { metadata, tensors } = gguf::read(&path);
        assert!(tensors.keys().eq(model.tensors.keys()));
        for (name, (shape, numbers)) in tensors {
            let expected = &model.tensors[&name];
            let step = expected.values.iter().fold(0.0, |max, value| value.abs().max(max)) / 127.0;
            assert_eq!(shape, expected.shape);
            assert!(
                numbers.iter().zip(&expected.values).all(|(got, value)| (got - value).abs() <= step),
                "{dtype} {name}"
            );
        }
        for (key, value) in gguf::read(original.path()).metadata.as_object().unwrap() {
            assert!(key == "general.name" || metadata[key] == *value, "{key}: {}", metadata[key]);
        }
        assert_eq!(Fit::of(path, None).await.unwrap().context_tokens, 2048);
    }
}

/// Users' caches hold these bytes under `v1`. Any others need a new version of the store.
#[tokio::test]
async fn a_conversion_keeps_its_bytes() {
    for (dtype, shards, digest) in [
        ("BF16", 1, "9bec25d679b9326ce245ff2c35ca9b5f621ecbfc54ac727642f48167515974ec"),
        ("F16", 3, "4ef186e3b355f6a87fb221ea954825135aeb61db4b205d1ce38f04283dd3c153"),
        ("F32", 2, "8bf9e59f1f41da8afbcb8dea64a214594035ce99ce445bab5a2e0c923052bdc5"),
    ] {
        let home = Home::new(None);
        let path = home.convert(&TinyModel::seeded(1).to_folder(dtype, shards)).await.unwrap();
        assert_eq!(hex::encode(Sha256::digest(fs::read(path).unwrap())), digest, "{dtype}");
    }
}

#[tokio::test]
async fn llama_3s_settings_are_carried_over() {
    let mut files = changed(usual(), "config.json", |config| {
        config["tie_word_embeddings"] = json!(true);
        config["rope_theta"] = json!(500_000.0);
        config["eos_token_id"] = json!([255, 257]);
        config["rope_scaling"] = json!({
            "rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
            "original_max_position_embeddings": 8192,
        });
    });
    files = changed(files, "tokenizer_config.json", |it| it["eos_token"] = json!({"content": "<|im_end|>"}));
    files = changed(files, "tokenizer.json", |tokenizer| {
        let opening = json!({"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "<|im_start|>"}}]});
        tokenizer["post_processor"] = json!({"type": "Sequence", "processors": [{"type": "ByteLevel"}, opening]});
        tokenizer["model"]["merges"] = json!([["a", "b"]]);
    });
    files.insert("chat_template.jinja".into(), "newer".into());
    let home = Home::new(None);
    let gguf::Gguf { metadata, tensors } = gguf::read(&home.convert(&files).await.unwrap());
    let keys = ["ggml.eos_token_id", "ggml.eot_token_id", "ggml.add_bos_token", "ggml.merges", "chat_template"];
    assert_eq!(
        json!(keys.map(|key| &metadata[format!("tokenizer.{key}")])),
        json!([257.0, 255.0, 1.0, ["a b"], "newer"])
    );
    assert!(!tensors.contains_key("output.weight"));
    // The fifth wavelength is 2π√500,000, which turns 1.8438 times in the original context.
    let divisors = Vec::from_iter(tensors["rope_freqs.weight"].1.iter().map(|divisor| format!("{divisor:.2}")));
    assert_eq!(divisors, ["1.00", "1.00", "1.00", "1.00", "3.29", "32.00", "32.00", "32.00"]);
}

#[tokio::test]
async fn sentencepieces_merges_become_scores() {
    let files = changed(usual(), "tokenizer.json", |tokenizer| {
        *tokenizer = json!({
            "added_tokens": [{"id": 0, "content": "<unk>", "special": true}, {"id": 7, "content": "<x>", "special": false}],
            "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"},
            "model": {
                "unk_token": "<unk>", "byte_fallback": true, "merges": ["a a", "▁ aa", "▁a a", "▁ a"],
                "vocab": {"<unk>": 0, "<0x0A>": 1, "▁a": 2, "▁aa": 3, "aa": 4, "a": 5, "▁": 6},
            },
        });
    });
    let home = Home::new(None);
    let metadata = gguf::read(&home.convert(&files).await.unwrap()).metadata;
    let list = |key: &str| metadata[format!("tokenizer.ggml.{key}")].as_array().unwrap();
    assert_eq!(list("token_type")[..9], [2, 6, 1, 1, 1, 1, 1, 4, 5].map(f64::from));
    assert_eq!(list("scores")[2..5], [-3.0, -1.0, 0.0]);
    assert!(metadata["tokenizer.ggml.model"] == "llama" && metadata["tokenizer.ggml.add_space_prefix"] == 1.0);
}

#[tokio::test]
async fn it_converts_once_however_many_ask_and_again_when_the_source_changes() {
    let home = Home::new(None);
    let conversions = Arc::new(AtomicUsize::new(0));
    let get = async |source| {
        let conversions = conversions.clone();
        let count = move |FetchProgress { stage, done, total }| {
            conversions.fetch_add(usize::from(stage == Stage::Converting && done == total), Ordering::SeqCst);
        };
        home.store().get(source, count).await.unwrap()
    };
    let source = home.put(&usual());
    let (first, second, third) = tokio::join!(get(&source), get(&source), get(&source));
    assert!(first == second && second == third && third == get(&source).await);
    assert_eq!(conversions.load(Ordering::SeqCst), 1);

    // What a process that was killed leaves behind.
    fs::write(first.with_file_name("partial"), vec![1; 1 << 20]).unwrap();
    let before = fs::read(&first).unwrap();
    home.put(&TinyModel::seeded(2).to_folder("F32", 1));
    let remade = get(&source).await;
    let after = fs::read(&remade).unwrap();
    assert!(after != before && after.len() == before.len());
    assert_eq!(fs::read_dir(remade.parent().unwrap()).unwrap().count(), 2, "the result and the lock");
}

#[tokio::test]
async fn what_would_run_wrongly_is_refused_with_its_cause() {
    let config = |key: &str, value: Value| changed(usual(), "config.json", |config| config[key] = value);
    let weights = |change: fn(&mut Vec<u8>)| {
        let mut files = usual();
        change(files.get_mut("model.safetensors").unwrap());
        files
    };
    let elsewhere = |index: &mut Value| index["weight_map"]["x"] = json!("../secret");
    for (files, words) in [
        (config("model_type", json!("gpt2")), "architecture is \"gpt2\""),
        (config("attention_bias", json!(true)), "biases"),
        (config("rope_scaling", json!({"type": "yarn"})), "RoPE scaling"),
        (config("hidden_size", json!(72)), "multiple of 32"),
        (config("num_attention_heads", json!(0)), "multiple of 32"),
        (config("num_key_value_heads", json!(0)), "heads"),
        (config("intermediate_size", json!(u32::MAX - 31)), "wasm32 has room for 3584 MiB"),
        (config("intermediate_size", json!(128)), "has the shape [96, 64], but config.json says [128, 64]"),
        (config("num_hidden_layers", json!(3)), "lacks model.layers.2."),
        (config("vocab_size", json!(200)), "its tokenizer has a token"),
        (changed(usual(), "tokenizer.json", |it| it["pre_tokenizer"] = json!({"type": "Whitespace"})), "its tokenizer"),
        (changed(TinyModel::seeded(1).to_folder("F32", 2), "model.safetensors.index.json", elsewhere), "../secret"),
        (TinyModel::seeded(1).to_folder("I32", 1), "stored as \"I32\""),
        (weights(|bytes| bytes.truncate(bytes.len() - 1)), "cut short"),
        (weights(|bytes| bytes.last_chunk_mut::<2>().unwrap().fill(0xff)), "not a number"),
        (weights(|bytes| *bytes = "version https://git-lfs.github.com/spec/v1".into()), "not a safetensors file"),
        (Files::new(), "has no model.safetensors"),
    ] {
        let home = Home::new(None);
        let why = match home.convert(&files).await {
            Err(ModelError::Unusable(why)) => why,
            Err(ModelError::Read(_, cause)) => cause.to_string(),
            other => panic!("{words}: {other:?}"),
        };
        assert!(why.contains(words), "{words}: {why}");
        let folders = fs::read_dir(home.path("converted/v1")).into_iter().flatten();
        let mut left = folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
        assert!(left.all(|file| file.unwrap().file_name() == "lock"), "{words}");
    }
}

#[tokio::test]
async fn a_damaged_file_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let home = Home::new(None);
    let usual = usual();
    for _ in 0..150 {
        let mut files = usual.clone();
        let bytes = random.choice(files.values_mut()).unwrap();
        let digits = Vec::from_iter((0..bytes.len().min(2000)).filter(|at| bytes[*at].is_ascii_digit()));
        random.choice(digits).into_iter().for_each(|at| bytes[at] = random.u8(b'0'..=b'9'));
        // A panic on the converter's thread would show as `Unavailable`.
        let outcome = home.convert(&files).await;
        assert!(!matches!(outcome, Err(ModelError::Unavailable(_) | ModelError::Write(..))), "{outcome:?}");
    }
}
