//! A model's `config.json`, and the metadata and tensors that follow from it.

use std::{f64::consts::TAU, path::Path};

use serde::{Deserialize, de::IgnoredAny};
use tolmach_gguf::{MetadataValue as Value, TensorEntry, TensorType};

use super::read_json;
use crate::{
    error::{At, Result, unusable},
    fit,
};

const MAX_LAYERS: u32 = 1024;
const MAX_VOCABULARY_TOKENS: u32 = 1 << 20;
/// llama.cpp's number for a file whose matrices are Q8_0.
const MOSTLY_Q8: u32 = 7;

/// What is left out has the default that Transformers gives it.
#[derive(Deserialize)]
pub struct Config {
    pub vocab_size: u32,
    pub bos_token_id: Option<u32>,
    pub eos_token_id: Option<Ids>,
    hidden_size: u32,
    intermediate_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: Option<u32>,
    rms_norm_eps: Option<f32>,
    rope_theta: Option<f64>,
    rope_scaling: Option<Rope>,
    rope_parameters: Option<Rope>,
    hidden_act: Option<String>,
    #[serde(default)]
    tie_word_embeddings: bool,
    #[serde(default)]
    attention_bias: bool,
    #[serde(default)]
    mlp_bias: bool,
    quantization_config: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Ids {
    One(u32),
    Several(Vec<u32>),
}

#[derive(Deserialize)]
struct Rope {
    rope_type: Option<String>,
    #[serde(rename = "type")]
    older_type: Option<String>,
    rope_theta: Option<f64>,
    factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
}

/// Where a tensor's numbers come from.
pub enum Origin {
    Stored(String),
    /// Stored, with each head's rows in another order.
    Rotary(String),
    Computed(Vec<f32>),
}

impl Config {
    /// Reads it, and refuses a model that would not run, or would run wrongly.
    pub fn read(path: &Path) -> Result<Self> {
        let json: serde_json::Value = read_json(path)?;
        fit::check_architecture(json["model_type"].as_str().unwrap_or_default())?;
        let config = Self::deserialize(json).reading(path)?;
        if let Some(fault) = config.fault() {
            return Err(unusable(format_args!("its config.json has {fault}, which can't be run")));
        }
        fit::check_size(config.tensors().iter().map(|(entry, _)| entry.bytes()).fold(0, u64::saturating_add))?;
        Ok(config)
    }

    fn fault(&self) -> Option<&'static str> {
        let heads = self.num_attention_heads;
        let head = self.head_width();
        let rows = [self.hidden_size.into(), self.intermediate_size.into(), u64::from(heads) * head];
        let has_known_rope = matches!(self.rope_type(), "default" | "linear" | "llama3");
        let faults = [
            (self.quantization_config.is_some(), "weights that are quantised already"),
            (self.attention_bias || self.mlp_bias, "biases"),
            (self.hidden_act.as_ref().is_some_and(|name| name != "silu"), "an activation other than silu"),
            (!has_known_rope, "a RoPE scaling other than linear or llama3"),
            (rows.iter().any(|row| *row == 0 || row % 32 != 0), "a width that is not a multiple of 32"),
            (
                !head.is_multiple_of(2) || head > 1024 || !heads.is_multiple_of(self.key_heads()),
                "heads of an odd size or number",
            ),
            (self.num_hidden_layers > MAX_LAYERS, "over 1,024 layers"),
            (self.vocab_size > MAX_VOCABULARY_TOKENS, "over a million tokens"),
        ];
        faults.into_iter().find(|(is_so, _)| *is_so).map(|(_, fault)| fault)
    }

    pub fn head_width(&self) -> u64 {
        self.head_dim.or(self.hidden_size.checked_div(self.num_attention_heads)).unwrap_or(0).into()
    }

    fn key_heads(&self) -> u32 {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    fn rope(&self) -> Option<&Rope> {
        self.rope_scaling.as_ref().or(self.rope_parameters.as_ref())
    }

    fn rope_type(&self) -> &str {
        self.rope().and_then(|rope| rope.rope_type.as_deref().or(rope.older_type.as_deref())).unwrap_or("default")
    }

    fn rope_base(&self) -> f64 {
        self.rope().and_then(|rope| rope.rope_theta).or(self.rope_theta).unwrap_or(10_000.0)
    }

    /// What each of RoPE's frequencies is divided by, if they are scaled.
    fn rope_divisors(&self) -> Option<Vec<f32>> {
        let rope = self.rope().filter(|_| self.rope_type() != "default")?;
        let head = self.head_width();
        let factor = rope.factor.unwrap_or(8.0);
        let low = rope.low_freq_factor.unwrap_or(1.0);
        let high = rope.high_freq_factor.unwrap_or(4.0);
        let divisor = |pair: u64| {
            // Llama 3 leaves alone what turns often within the original context, and blends in between.
            let wavelength = TAU * self.rope_base().powf(2.0 * pair as f64 / head as f64);
            let turns = rope.original_max_position_embeddings.unwrap_or(8192.0) / wavelength;
            let kept = if self.rope_type() == "llama3" { ((turns - low) / (high - low)).clamp(0.0, 1.0) } else { 0.0 };
            (1.0 / ((1.0 - kept) / factor + kept)) as f32
        };
        Some((0..head / 2).map(divisor).collect())
    }

    pub fn metadata(&self) -> Vec<(&'static str, Value)> {
        let head = self.head_width() as u32;
        vec![
            ("general.architecture", "llama".into()),
            ("llama.attention.layer_norm_rms_epsilon", Value::F32(self.rms_norm_eps.unwrap_or(1e-6))),
            ("llama.rope.freq_base", Value::F32(self.rope_base() as f32)),
            ("general.file_type", MOSTLY_Q8.into()),
            ("general.quantization_version", 2.into()),
            ("llama.vocab_size", self.vocab_size.into()),
            ("llama.context_length", self.max_position_embeddings.unwrap_or(2048).into()),
            ("llama.embedding_length", self.hidden_size.into()),
            ("llama.feed_forward_length", self.intermediate_size.into()),
            ("llama.block_count", self.num_hidden_layers.into()),
            ("llama.attention.head_count", self.num_attention_heads.into()),
            ("llama.attention.head_count_kv", self.key_heads().into()),
            ("llama.attention.key_length", head.into()),
            ("llama.attention.value_length", head.into()),
            ("llama.rope.dimension_count", head.into()),
        ]
    }

    pub fn tensors(&self) -> Vec<(TensorEntry, Origin)> {
        let [tokens, width, hidden] = [self.vocab_size, self.hidden_size, self.intermediate_size].map(u64::from);
        let [queries, keys] = [self.num_attention_heads, self.key_heads()].map(|it| u64::from(it) * self.head_width());
        let mut tensors = Vec::new();
        // Shapes are given as in safetensors, with the number of rows first. GGUF has them the other way round.
        let mut add = |name: &str, shape: &[u64], origin| {
            let kind = if shape.len() == 1 { TensorType::F32 } else { TensorType::Q8 };
            let shape = shape.iter().rev().copied().collect();
            tensors.push((TensorEntry { name: format!("{name}.weight"), shape, kind }, origin));
        };
        add("token_embd", &[tokens, width], Origin::Stored("model.embed_tokens.weight".into()));
        for layer in 0..self.num_hidden_layers {
            let parts: [(_, _, &[u64]); _] = [
                ("attn_norm", "input_layernorm", &[width]),
                ("attn_q", "self_attn.q_proj", &[queries, width]),
                ("attn_k", "self_attn.k_proj", &[keys, width]),
                ("attn_v", "self_attn.v_proj", &[keys, width]),
                ("attn_output", "self_attn.o_proj", &[width, queries]),
                ("ffn_norm", "post_attention_layernorm", &[width]),
                ("ffn_gate", "mlp.gate_proj", &[hidden, width]),
                ("ffn_up", "mlp.up_proj", &[hidden, width]),
                ("ffn_down", "mlp.down_proj", &[width, hidden]),
            ];
            for (name, stored, shape) in parts {
                let origin = if matches!(name, "attn_q" | "attn_k") { Origin::Rotary } else { Origin::Stored };
                add(&format!("blk.{layer}.{name}"), shape, origin(format!("model.layers.{layer}.{stored}.weight")));
            }
        }
        add("output_norm", &[width], Origin::Stored("model.norm.weight".into()));
        if !self.tie_word_embeddings {
            add("output", &[tokens, width], Origin::Stored("lm_head.weight".into()));
        }
        if let Some(divisors) = self.rope_divisors() {
            add("rope_freqs", &[divisors.len() as u64], Origin::Computed(divisors));
        }
        tensors
    }
}
