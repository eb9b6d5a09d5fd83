//! A model's sizes and constants.

use tolmach_sdk::{Error, Result};

use crate::gguf::{Metadata, damaged};

/// No model comes near, and products of two sizes stay within 32 bits.
const MAX_SIZE: usize = 1 << 15;

pub struct Shape {
    pub context: usize,
    pub layers: usize,
    /// The numbers that stand for a token between the layers.
    pub width: usize,
    /// The same, inside a feed-forward network.
    pub hidden: usize,
    pub heads: usize,
    /// Several heads may share their keys and values.
    pub key_heads: usize,
    pub head_width: usize,
    pub epsilon: f32,
    /// How many of a head's numbers turn with the token's position.
    pub rotated: usize,
    pub rope_base: f64,
    /// By how much positions are squeezed.
    pub rope_scale: f64,
}

impl Shape {
    pub fn read(metadata: &Metadata) -> Result<Self> {
        let architecture: &str = metadata.require("general.architecture")?;
        if architecture != "llama" {
            let message = format!("the model's architecture is {architecture:.40?}, and only \"llama\" can be run");
            return Err(Error::unsupported(message));
        }
        if metadata.get::<usize>("llama.expert_count")?.is_some_and(|experts| experts > 0) {
            return Err(Error::unsupported("the model is a mixture of experts, which can't be run"));
        }
        let size = |key: &str, default: Option<usize>| {
            let size = metadata.get(key)?.or(default).filter(|size| (1..=MAX_SIZE).contains(size));
            size.ok_or_else(|| damaged(format_args!("{key} is not from 1 to {MAX_SIZE}")))
        };
        let width = size("llama.embedding_length", None)?;
        let heads = size("llama.attention.head_count", None)?;
        let head_width = size("llama.attention.key_length", Some(width / heads))?;
        let shape = Self {
            context: metadata.require("llama.context_length")?,
            layers: size("llama.block_count", None)?,
            width,
            hidden: size("llama.feed_forward_length", None)?,
            heads,
            key_heads: size("llama.attention.head_count_kv", Some(heads))?,
            head_width,
            epsilon: metadata.require::<f64>("llama.attention.layer_norm_rms_epsilon")? as f32,
            rotated: size("llama.rope.dimension_count", Some(head_width))?,
            rope_base: metadata.get("llama.rope.freq_base")?.unwrap_or(10_000.0),
            rope_scale: rope_scale(metadata)?,
        };
        if !head_width.is_multiple_of(4) {
            return Err(Error::unsupported("the width of the model's attention heads is not a multiple of 4"));
        }
        if !heads.is_multiple_of(shape.key_heads) || shape.rotated > head_width || !shape.rotated.is_multiple_of(2) {
            return Err(damaged("the sizes of its attention heads don't fit together"));
        }
        Ok(shape)
    }
}

/// Llama 3's scaling is not named here: it is a tensor of factors.
fn rope_scale(metadata: &Metadata) -> Result<f64> {
    match metadata.get("llama.rope.scaling.type")?.unwrap_or("linear") {
        "none" => Ok(1.0),
        "linear" => {
            let factor = metadata.get("llama.rope.scaling.factor")?.or(metadata.get("llama.rope.scale_linear")?);
            Ok(factor.filter(|&factor| factor > 0.0).unwrap_or(1.0))
        }
        other => Err(Error::unsupported(format!("the model scales its positions by {other:.40?}, which can't be run"))),
    }
}
