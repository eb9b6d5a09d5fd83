//! Rotary position embedding: pairs of a head's numbers turn, each at its own rate, as the position grows.

use tolmach_sdk::Result;

use super::Shape;
use crate::gguf::Gguf;

/// Llama 3 slows its slowest pairs by these factors, to reach a longer context.
const FACTORS: &str = "rope_freqs.weight";

/// The angle by which each pair turns from one position to the next.
pub struct Rope(Vec<f64>);

/// The sine and cosine of each pair's angle at one position.
pub struct Rotation(Vec<(f32, f32)>);

impl Rope {
    pub fn load(file: &mut Gguf, shape: &Shape) -> Result<Self> {
        let pairs = shape.rotated / 2;
        let factors = if file.has(FACTORS) { file.vector(FACTORS, pairs)? } else { vec![1.0; pairs] };
        let rate = |(pair, factor): (usize, f32)| {
            shape.rope_base.powf(-(pair as f64) / pairs as f64) / f64::from(factor) / shape.rope_scale
        };
        Ok(Self(factors.into_iter().enumerate().map(rate).collect()))
    }

    pub fn at(&self, position: usize) -> Rotation {
        let turns = self.0.iter().map(|rate| (rate * position as f64).sin_cos());
        Rotation(turns.map(|(sine, cosine)| (sine as f32, cosine as f32)).collect())
    }
}

impl Rotation {
    pub fn apply(&self, head: &mut [f32]) {
        for (pair, (sine, cosine)) in head.as_chunks_mut().0.iter_mut().zip(&self.0) {
            let [x, y] = *pair;
            *pair = [x * cosine - y * sine, x * sine + y * cosine];
        }
    }
}
