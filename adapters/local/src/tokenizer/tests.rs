use std::sync::LazyLock;

use fancy_regex::Regex;
use proptest::prelude::*;
use tolmach_tiny_model::{TinyModel, Value};

use super::{merge::merge, split::Splitter, *};
use crate::tests::{open, seeded};

const GPT2: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
const LLAMA3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

/// Each splitter's published patterns, each of which cuts up what the one before has left.
static PATTERNS: LazyLock<[(Splitter, Vec<Regex>); 4]> = LazyLock::new(|| {
    let qwen2 = LLAMA3.replace("{1,3}", "");
    let patterns: [(_, &[&str]); 4] = [
        (Splitter::Gpt2, &[GPT2]),
        (Splitter::SmolLm, &[r"\p{N}|\P{N}+", GPT2]),
        (Splitter::Llama3, &[LLAMA3]),
        (Splitter::Qwen2, &[&qwen2]),
    ];
    patterns.map(|(splitter, patterns)| (splitter, patterns.iter().map(|it| Regex::new(it).unwrap()).collect()))
});

static BYTES: LazyLock<Tokenizer> = LazyLock::new(|| tokenizer(&TinyModel::seeded(1)));

fn tokenizer(model: &TinyModel) -> Tokenizer {
    Tokenizer::new(&mut open(model).metadata).unwrap()
}

fn texts<'a>(tokenizer: &'a Tokenizer, prompt: &str) -> Vec<&'a str> {
    tokenizer.encode(prompt).into_iter().map(|id| &*tokenizer.texts[id as usize]).collect()
}

fn decoded(tokenizer: &Tokenizer, prompt: &str) -> String {
    let mut bytes = Vec::new();
    tokenizer.encode(prompt).into_iter().for_each(|token| tokenizer.decode(token, &mut bytes));
    String::from_utf8(bytes).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn words_are_those_of_the_published_patterns(text in "([ '\r\n\t\u{a0}\u{85}\u{301}sStdlſé中ि0-3٣½.!🦀]|  |'re|'LL|'ve){0,60}") {
        for (splitter, patterns) in &*PATTERNS {
            let expected = patterns.iter().fold(vec![&*text], |pieces, pattern| {
                pieces.into_iter().flat_map(|piece| pattern.find_iter(piece).map(|it| it.unwrap().as_str())).collect()
            });
            prop_assert_eq!(splitter.words(&text).collect::<Vec<_>>(), expected, "{:?}", splitter);
        }
    }

    #[test]
    fn merging_is_that_of_the_plain_method(text in "[aé]{0,24}", seed: u64) {
        let rank = |pair: &str, middle: usize| {
            let hash = pair.bytes().fold(seed ^ middle as u64, |hash, byte| hash.wrapping_mul(31) ^ u64::from(byte));
            Some(fastrand::Rng::with_seed(hash).u8(..6)).filter(|&rank| rank > 0)
        };
        let mut pieces: Vec<_> = text.chars().map(String::from).collect();
        let ranked = |pieces: &[String], at: usize| Some((rank(&pieces[at - 1..=at].concat(), pieces[at - 1].len())?, at));
        while let Some((_, at)) = (1..pieces.len()).filter_map(|at| ranked(&pieces, at)).min() {
            let right = pieces.remove(at);
            pieces[at - 1].push_str(&right);
        }
        prop_assert_eq!(merge(&text, rank).collect::<Vec<_>>(), pieces);
    }

    #[test]
    fn users_texts_stay_text_however_they_are_joined(parts in ["(<|\\||im_|end|\\|>|<\\|im_end\\|>|<\\|im_|\u{fdd0}|.){0,6}"; 3]) {
        let prompt: String = parts.iter().map(|part| BYTES.escape(part)).collect();
        prop_assert_eq!(decoded(&BYTES, &prompt), parts.concat());
        prop_assert!(BYTES.fewest_tokens(&prompt) <= BYTES.encode(&prompt).len());
    }
}

#[test]
fn byte_level_merges_follow_the_list_and_llama3_takes_whole_words() {
    let merges = Value::Texts(["b c", "a b", "Ġ a"].map(String::from).into());
    let model = TinyModel::saying_pieces(&[b"ab", b"bc", b" a", b"abc"]).with("tokenizer.ggml.merges", merges);
    assert_eq!(texts(&tokenizer(&model), "abc abc ab"), ["a", "bc", "Ġa", "bc", "Ġ", "ab"]);
    let llama3 = tokenizer(&model.with("tokenizer.ggml.pre", "llama-bpe"));
    assert_eq!(texts(&llama3, "abc abc"), ["<|im_start|>", "abc", "Ġa", "bc"]);
}

#[test]
fn sentence_piece_follows_scores_and_falls_back_on_bytes() {
    let special = [("<unk>", 2), ("<s>", 3), ("</s>", 3), ("<0xC3>", 6), ("<0xA9>", 6), ("<b>", 4)];
    let normal = ["bc", "ab", "▁a", "<s", "▁", "a", "b", "c", "<", "s", ">"].map(|text| (text, 1));
    let (tokens, types): (Vec<_>, _) =
        special.into_iter().chain(normal).map(|(text, code)| (text.into(), code)).unzip();
    let model = TinyModel::seeded(1)
        .with("tokenizer.ggml.model", "llama")
        .with("tokenizer.ggml.scores", Value::F32s((0..tokens.len()).map(|id| -(id as f32)).collect()))
        .with("tokenizer.ggml.tokens", Value::Texts(tokens))
        .with("tokenizer.ggml.token_type", Value::I32s(types))
        .with("tokenizer.ggml.unknown_token_id", 0)
        .with("tokenizer.ggml.bos_token_id", 1)
        .with("tokenizer.ggml.eos_token_id", 2);
    let tokenizer = tokenizer(&model);
    assert_eq!(
        texts(&tokenizer, "abc é?</s>ab"),
        ["<s>", "▁a", "bc", "▁", "<0xC3>", "<0xA9>", "<unk>", "</s>", "▁", "ab"]
    );
    assert_eq!(texts(&tokenizer, &tokenizer.escape("<s><b>")), ["<s>", "▁", "<s", ">", "<b>"]);
    assert_eq!(decoded(&tokenizer, "abc é<b>"), " abc é<b>");
}
