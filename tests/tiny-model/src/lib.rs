//! Tiny Llama models for tests, made on the spot, so that no test needs a download.
//!
//! A token is one byte, whose value is its id. [`START`] and [`END`] follow, and then the tokens of a script.

mod folder;

use std::collections::BTreeMap;

pub use tolmach_gguf::MetadataValue as Value;
use tolmach_gguf::{TensorEntry, TensorType, write_header};

/// The id of `<|im_start|>`.
pub const START: u32 = 256;
/// The id of `<|im_end|>`, which ends an answer.
pub const END: u32 = 257;

const WIDTH: usize = 64;
const HIDDEN: usize = 96;
const LAYERS: usize = 2;
const HEADS: usize = 4;
const KEY_HEADS: usize = 2;

const TEMPLATE: &str = "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n\
                        {% endfor %}<|im_start|>assistant{{ '\\n' }}";

/// A model, open to change before it is written.
#[derive(Clone, Debug)]
pub struct TinyModel {
    /// By their keys in a GGUF file.
    pub metadata: BTreeMap<String, Value>,
    /// By their names in a GGUF file.
    pub tensors: BTreeMap<String, Tensor>,
}

/// A vector or a matrix.
#[derive(Clone, Debug)]
pub struct Tensor {
    /// The length of a row comes first.
    pub shape: Vec<usize>,
    /// Row after row.
    pub values: Vec<f32>,
}

impl TinyModel {
    /// Random weights, so its answers are noise that depends on the whole prompt.
    pub fn seeded(seed: u64) -> Self {
        Self::random(seed, &[])
    }

    /// Answers any chat with `text`, a word for each token.
    pub fn saying(text: &str) -> Self {
        Self::saying_pieces(&text.split_inclusive(' ').map(str::as_bytes).collect::<Vec<_>>())
    }

    /// Answers any chat with these tokens, which need not be whole characters.
    ///
    /// # Panics
    /// If there are more than 62.
    pub fn saying_pieces(pieces: &[&[u8]]) -> Self {
        Self::scripted(pieces, END)
    }

    /// Answers any chat with `la la la …`, for as long as it may.
    pub fn endless() -> Self {
        Self::scripted(&[b"la "], END + 1)
    }

    /// Sets a value in the metadata.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// The bytes of a GGUF file whose tensors are all F32.
    pub fn to_gguf(&self) -> Vec<u8> {
        let metadata = Vec::from_iter(self.metadata.iter().map(|(key, value)| (key.as_str(), value.clone())));
        let mut entries = Vec::new();
        let mut data = Vec::new();
        for (name, tensor) in &self.tensors {
            let shape = tensor.shape.iter().map(|&length| length as u64).collect();
            let entry = TensorEntry { name: name.clone(), shape, kind: TensorType::F32 };
            data.extend(tensor.values.iter().flat_map(|value| value.to_le_bytes()).chain(entry.padding()));
            entries.push(entry);
        }
        [write_header(&metadata, &entries), data].concat()
    }

    /// A model in which each piece leads to the next, the last to `then`, and any other token to the first.
    fn scripted(pieces: &[&[u8]], then: u32) -> Self {
        assert!(pieces.len() < WIDTH - 1, "a script of {} tokens is too long", pieces.len());
        let mut model = Self::random(0, pieces);
        let first = END as usize + 1;
        let tokens = first + pieces.len();
        // Each step of the script has an axis, on which its token stands far above what the layers add.
        let mut embedding = vec![0.0; tokens * WIDTH];
        let mut output = vec![0.0; tokens * WIDTH];
        for token in 0..tokens {
            embedding[token * WIDTH + (token + 1).saturating_sub(first)] = 1000.0;
        }
        for (axis, next) in (first..tokens).chain([then as usize]).enumerate() {
            output[next * WIDTH + axis] = 10.0;
        }
        for (name, values) in [("token_embd.weight", embedding), ("output.weight", output)] {
            model.tensors.insert(name.into(), Tensor { shape: vec![WIDTH, tokens], values });
        }
        model
    }

    fn random(seed: u64, pieces: &[&[u8]]) -> Self {
        let mut tokens: Vec<String> = (0..=255).map(|byte| printable(byte).into()).collect();
        tokens.extend(["<|im_start|>", "<|im_end|>"].map(String::from));
        tokens.extend(pieces.iter().map(|piece| piece.iter().copied().map(printable).collect()));
        let types = (0..tokens.len() as u32).map(|id| if matches!(id, START | END) { 3 } else { 1 }).collect();

        let mut random = fastrand::Rng::with_seed(seed);
        let mut tensors = BTreeMap::new();
        let mut add = |name: &str, shape: &[usize]| {
            let (middle, spread) = if shape.len() == 1 { (1.0, 0.5) } else { (0.0, 4.0 / (shape[0] as f32).sqrt()) };
            let values = (0..shape.iter().product()).map(|_| middle + (random.f32() - 0.5) * spread).collect();
            tensors.insert(format!("{name}.weight"), Tensor { shape: shape.into(), values });
        };
        add("token_embd", &[WIDTH, tokens.len()]);
        add("output_norm", &[WIDTH]);
        add("output", &[WIDTH, tokens.len()]);
        let key_width = WIDTH / HEADS * KEY_HEADS;
        let layer: [(_, &[usize]); _] = [
            ("attn_norm", &[WIDTH]),
            ("attn_q", &[WIDTH, WIDTH]),
            ("attn_k", &[WIDTH, key_width]),
            ("attn_v", &[WIDTH, key_width]),
            ("attn_output", &[WIDTH, WIDTH]),
            ("ffn_norm", &[WIDTH]),
            ("ffn_gate", &[WIDTH, HIDDEN]),
            ("ffn_up", &[WIDTH, HIDDEN]),
            ("ffn_down", &[HIDDEN, WIDTH]),
        ];
        for index in 0..LAYERS {
            layer.iter().for_each(|(name, shape)| add(&format!("blk.{index}.{name}"), shape));
        }

        Self { metadata: BTreeMap::new(), tensors }
            .with("general.architecture", "llama")
            .with("general.name", "tiny")
            .with("llama.context_length", 2048)
            .with("llama.embedding_length", WIDTH as u32)
            .with("llama.feed_forward_length", HIDDEN as u32)
            .with("llama.block_count", LAYERS as u32)
            .with("llama.attention.head_count", HEADS as u32)
            .with("llama.attention.head_count_kv", KEY_HEADS as u32)
            .with("llama.attention.layer_norm_rms_epsilon", Value::F32(1e-5))
            .with("llama.rope.freq_base", Value::F32(10_000.0))
            .with("tokenizer.ggml.model", "gpt2")
            .with("tokenizer.ggml.pre", "smollm")
            .with("tokenizer.ggml.tokens", Value::Texts(tokens))
            .with("tokenizer.ggml.token_type", Value::I32s(types))
            .with("tokenizer.ggml.merges", Value::Texts(Vec::new()))
            .with("tokenizer.ggml.bos_token_id", START)
            .with("tokenizer.ggml.eos_token_id", END)
            .with("tokenizer.chat_template", TEMPLATE)
    }
}

/// The character that stands for a byte in a byte-level vocabulary.
fn printable(byte: u8) -> char {
    let is_hidden = |byte: &u8| matches!(byte, 0..=32 | 127..=160 | 173);
    let code = if is_hidden(&byte) { 256 + (0..byte).filter(is_hidden).count() as u32 } else { byte.into() };
    char::from_u32(code).expect("a letter")
}
