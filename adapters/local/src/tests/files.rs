use std::fs;

use tolmach_sdk::{ErrorCode, Failure, TextRequest, testing::prompt};
use tolmach_tiny_model::{Tensor, TinyModel, Value};

use super::Rig;
use crate::FILE;

fn run(rig: &Rig) -> Result<(), Box<Failure>> {
    let request = TextRequest { raw_prompt: Some("a".into()), max_output_tokens: Some(1), ..prompt("") };
    rig.generate(request).end().map(drop).map_err(|failure| failure.clone().into())
}

#[track_caller]
fn is_refused(file: &[u8], code: ErrorCode, words: &str) {
    let failure = run(&Rig::with_file(file)).unwrap_err();
    assert!(failure.code == code && failure.message.contains(words), "{failure:?}");
}

/// The file, with other bytes at some distance after a name.
fn patched(model: &TinyModel, name: &str, distance: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = model.to_gguf();
    let at = file.windows(name.len()).position(|it| it == name.as_bytes()).unwrap() + name.len() + distance;
    file[at..][..bytes.len()].copy_from_slice(bytes);
    file
}

#[test]
fn what_it_cannot_run_is_named() {
    let model = TinyModel::seeded(1);
    let changes: [(_, Value, _); _] = [
        ("general.architecture", "gemma3".into(), "\"gemma3\""),
        ("llama.expert_count", 8.into(), "experts"),
        ("llama.rope.scaling.type", "yarn".into(), "\"yarn\""),
        ("tokenizer.ggml.model", "bert".into(), "\"bert\""),
        ("tokenizer.ggml.pre", "tekken".into(), "\"tekken\""),
        ("split.count", 2.into(), "several files"),
    ];
    for (key, value, words) in changes {
        is_refused(&model.clone().with(key, value).to_gguf(), ErrorCode::Unsupported, words);
    }
    is_refused(&patched(&model, "GGUF", 0, &[1]), ErrorCode::Unsupported, "version 1");
    is_refused(&patched(&model, "token_embd.weight", 20, &[11]), ErrorCode::Unsupported, "is stored as Q3_K");
    is_refused(&patched(&model, "token_embd.weight", 20, &[12]), ErrorCode::Unsupported, "multiple of 256");
    let mut biased = model;
    biased.tensors.insert("blk.0.attn_q.bias".into(), Tensor { shape: vec![64], values: vec![0.0; 64] });
    is_refused(&biased.to_gguf(), ErrorCode::Unsupported, "blk.0.attn_q.bias");
}

#[test]
fn damage_is_named() {
    let model = TinyModel::seeded(1);
    let changes: [(_, Value, _); _] = [
        ("llama.block_count", 3.into(), "no tensor blk.2.attn_norm.weight"),
        ("llama.feed_forward_length", 64.into(), "has the shape [64, 96], not [64, 64]"),
        ("llama.attention.head_count", 0.into(), "head_count is not from 1"),
        ("llama.attention.head_count_kv", 3.into(), "don't fit together"),
        ("llama.context_length", "long".into(), "llama.context_length"),
        ("tokenizer.ggml.eos_token_id", 258.into(), "eos token"),
        ("general.alignment", 0.into(), "alignment"),
    ];
    for (key, value, words) in changes {
        is_refused(&model.clone().with(key, value).to_gguf(), ErrorCode::ModelNotFound, words);
    }
    is_refused(b"<html>", ErrorCode::ModelNotFound, "not a GGUF file");
    let mut poisoned = model;
    poisoned.tensors.get_mut("blk.1.ffn_up.weight").unwrap().values[5] = f32::NAN;
    is_refused(&poisoned.to_gguf(), ErrorCode::ModelNotFound, "no numbers");

    let rig = Rig::with_file(b"");
    fs::remove_file(rig.folder.path().join(FILE)).unwrap();
    assert_eq!(run(&rig).unwrap_err().code, ErrorCode::ModelNotFound);
}

#[test]
fn a_file_that_is_cut_anywhere_says_so() {
    let file = TinyModel::seeded(1).to_gguf();
    for length in (4..7000).step_by(61).chain([file.len() / 2, file.len() - 1]) {
        is_refused(&file[..length], ErrorCode::ModelNotFound, "cut short");
    }
}

#[test]
fn no_change_to_the_head_makes_it_panic() {
    let file = TinyModel::seeded(1).to_gguf();
    let mut random = fastrand::Rng::with_seed(1);
    let head = file.windows(10).position(|it| it == b"token_embd").unwrap() + 50;
    let mut refused = 0;
    for _ in 0..100 {
        let mut file = file.clone();
        for _ in 0..3 {
            file[random.usize(..head)] = random.choice([0, 1, 9, 0x7f, 0xff]).unwrap();
        }
        refused += usize::from(run(&Rig::with_file(&file)).is_err());
    }
    assert!((50..100).contains(&refused), "{refused}");
}
