//! GGUF names a way to split text where `tokenizer.json` spells it out. One with no name is refused, since a near miss
//! would give wrong tokens in silence.

use serde_json::Value;

const LLAMA_3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

#[derive(Debug, PartialEq)]
pub enum Splitting {
    /// Byte-level BPE, with GGUF's name for its pattern.
    Bytes(&'static str),
    /// SentencePiece's BPE.
    Pieces { adds_space: bool },
}

/// The steps of a normalizer, a pre-tokenizer or a post-processor, with sequences flattened.
pub fn steps(stage: &Value) -> Vec<&Value> {
    match ["normalizers", "pretokenizers", "processors"].iter().find_map(|key| stage[key].as_array()) {
        Some(inner) => inner.iter().flat_map(steps).collect(),
        None => Vec::from_iter(Some(stage).filter(|stage| !stage.is_null())),
    }
}

pub fn recognise(normalizer: &Value, pre_tokenizer: &Value) -> Option<Splitting> {
    let steps = [steps(normalizer), steps(pre_tokenizer)].concat();
    let names: Vec<_> = steps.into_iter().map(name).collect::<Option<_>>()?;
    Some(match names[..] {
        ["gpt-2"] => Splitting::Bytes("gpt-2"),
        ["digits", "gpt-2"] => Splitting::Bytes("smollm"),
        ["llama-3", "bytes"] => Splitting::Bytes("llama-bpe"),
        ["qwen-2", "bytes"] | ["nfc", "qwen-2", "bytes"] => Splitting::Bytes("qwen2"),
        ["add a space", "mark spaces"] | ["add and mark spaces"] => Splitting::Pieces { adds_space: true },
        ["mark spaces"] => Splitting::Pieces { adds_space: false },
        _ => return None,
    })
}

fn name(step: &Value) -> Option<&'static str> {
    let splits_at = |pattern: &str| step["pattern"]["Regex"] == pattern && step["behavior"] == "Isolated";
    let adds_space = step["add_prefix_space"] != false;
    Some(match step["type"].as_str()? {
        "NFC" => "nfc",
        "Digits" if step["individual_digits"] == true => "digits",
        "ByteLevel" if !adds_space && step["use_regex"] == false => "bytes",
        "ByteLevel" if !adds_space => "gpt-2",
        "Split" if splits_at(LLAMA_3) => "llama-3",
        "Split" if splits_at(&LLAMA_3.replace("{1,3}", "")) => "qwen-2",
        "Prepend" if step["prepend"] == "▁" => "add a space",
        "Replace" if step["pattern"]["String"] == " " && step["content"] == "▁" => "mark spaces",
        "Metaspace" if step["replacement"] != "▁" => return None,
        "Metaspace" if adds_space && step["prepend_scheme"] != "never" => "add and mark spaces",
        "Metaspace" => "mark spaces",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_an_exact_match_has_a_name() {
        let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "use_regex": false});
        let split = |pattern: &str| {
            let split = json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"});
            json!({"type": "Sequence", "pretokenizers": [split, bytes]})
        };
        let marks = json!({"type": "Sequence", "normalizers": [
            {"type": "Prepend", "prepend": "▁"}, {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        ]});
        let metaspace = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "never"});
        for (normalizer, pre_tokenizer, expected) in [
            (json!(null), split(LLAMA_3), Some(Splitting::Bytes("llama-bpe"))),
            (json!({"type": "NFC"}), split(&LLAMA_3.replace("{1,3}", "")), Some(Splitting::Bytes("qwen2"))),
            (marks, json!(null), Some(Splitting::Pieces { adds_space: true })),
            (json!(null), metaspace, Some(Splitting::Pieces { adds_space: false })),
            (json!(null), split(&LLAMA_3.replace("{1,3}", "{1,2}")), None),
            (json!({"type": "Lowercase"}), split(LLAMA_3), None),
            (json!(null), json!({"type": "ByteLevel", "add_prefix_space": true}), None),
        ] {
            assert_eq!(recognise(&normalizer, &pre_tokenizer), expected, "{normalizer} {pre_tokenizer}");
        }
    }
}
