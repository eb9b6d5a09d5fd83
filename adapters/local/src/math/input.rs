//! What a matrix is multiplied by.

use super::{GROUP, simd::*, vector::ROUNDER};

/// The tokens that go through a matrix together. Each weight is then fetched and unpacked once for all of them, and
/// their numbers still fit in the processor's nearest caches.
pub const BATCH: usize = 16;
/// A batch is worked through this many tokens at a time.
pub(super) const TILE: usize = 4;

/// The vectors of up to [`BATCH`] tokens, as 16-bit integers with one scale for each token.
pub struct Input {
    /// The first group of every token, then the second, and so on.
    pub(super) groups: Vec<Numbers>,
    /// The tokens that `groups` has room for: one, or whole tiles.
    pub(super) stride: usize,
    pub(super) scales: Vec<f32>,
}

/// One group of a token's numbers.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub integers: [v128; 4],
    /// Four floats whose sum is that of the integers, for weights that have an offset.
    pub sums: v128,
}

impl Input {
    #[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
    pub fn new(values: &[f32], width: usize) -> Self {
        let tokens = values.len() / width;
        let stride = if tokens == 1 { 1 } else { tokens.next_multiple_of(TILE) };
        let zero = f32x4_splat(0.0);
        let mut groups = vec![Numbers { integers: [zero; 4], sums: zero }; width / GROUP * stride];
        let mut scales = Vec::with_capacity(tokens);
        for (token, values) in values.chunks_exact(width).enumerate() {
            let scale = scale(values, i16::MAX);
            for (numbers, values) in groups[token..].iter_mut().step_by(stride).zip(values.as_chunks().0) {
                let integers = quantise(values, scale);
                *numbers = Numbers { integers, sums: dot(&integers, &[i16x8_splat(1); 4]) };
            }
            scales.push(scale);
        }
        Self { groups, stride, scales }
    }
}

/// The step at which the largest of the values becomes `max`. Comparing bits lets a NaN win, so damage shows.
#[inline(always)]
pub(super) fn scale(values: &[f32], max: i16) -> f32 {
    let mut largest = f32x4_splat(1e-30);
    for &values in values.as_chunks().0 {
        largest = i32x4_max(largest, f32x4_abs(from_floats(values)));
    }
    let [a, b, c, d] = four!(|at| to_floats(largest)[at].to_bits());
    f32::from_bits(a.max(b).max(c.max(d))) / f32::from(max)
}

#[inline(always)]
pub(super) fn quantise(values: &[f32; GROUP], scale: f32) -> [v128; 4] {
    let values = values.as_chunks().0;
    let steps = f32x4_splat(scale.recip());
    four!(|at| i16x8_narrow_i32x4(round(values[2 * at], steps), round(values[2 * at + 1], steps)))
}

#[inline(always)]
fn round(values: [f32; 4], steps: v128) -> v128 {
    i32x4_sub(f32x4_add(f32x4_mul(from_floats(values), steps), f32x4_splat(ROUNDER)), f32x4_splat(ROUNDER))
}

/// Four floats whose sum is the dot product of two groups. Nothing overflows while one side stays within 14 bits.
#[inline(always)]
pub(super) fn dot(one: &[v128; 4], other: &[v128; 4]) -> v128 {
    let [a, b, c, d] = four!(|at| i32x4_dot_i16x8(one[at], other[at]));
    f32x4_convert_i32x4(i32x4_add(i32x4_add(a, b), i32x4_add(c, d)))
}
