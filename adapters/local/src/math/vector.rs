//! Operations on vectors of floats. Their lengths are multiples of four, except in [`max`].

use super::simd::*;

/// Eight vectors' worth of floats.
pub const STRIP: usize = 32;
pub type Strip = [f32; STRIP];

/// A float of this size has no fraction, so adding it rounds, and leaves the integer in the low bits.
pub(super) const ROUNDER: f32 = 12_582_912.0;

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn add(sums: &mut [f32], more: &[f32]) {
    for (sums, &more) in sums.as_chunks_mut().0.iter_mut().zip(more.as_chunks().0) {
        *sums = to_floats(f32x4_add(from_floats(*sums), from_floats(more)));
    }
}

/// Adds each strip, times its weight, to `total`.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn add_weighted(weights: &[f32], strips: &[Strip], total: &mut Strip) {
    let total = total.as_chunks_mut().0;
    let mut sums = [f32x4_splat(0.0); STRIP / 4];
    for (weights, strips) in weights.as_chunks::<4>().0.iter().zip(strips.as_chunks::<4>().0) {
        let weights = four!(|at| f32x4_splat(weights[at]));
        eight!(|part| {
            let [a, b, c, d] = four!(|at| f32x4_mul(weights[at], from_floats(strips[at].as_chunks().0[part])));
            accumulate(&mut sums[part], f32x4_add(f32x4_add(a, b), f32x4_add(c, d)));
        });
    }
    eight!(|part| total[part] = to_floats(f32x4_add(from_floats(total[part]), sums[part])));
}

/// The greatest, leaving out what is not a number.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn max(values: &[f32]) -> f32 {
    let (fours, rest) = values.as_chunks();
    let mut largest = f32x4_splat(f32::NEG_INFINITY);
    for &values in fours {
        largest = f32x4_pmax(largest, from_floats(values));
    }
    rest.iter().copied().fold(greatest(largest), f32::max)
}

/// Scales to a root mean square of 1, and then by `weights`.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn normalise(values: &mut [f32], weights: &[f32], epsilon: f32) {
    let mut squares = f32x4_splat(0.0);
    for &values in values.as_chunks().0 {
        squares = f32x4_add(squares, f32x4_mul(from_floats(values), from_floats(values)));
    }
    let scale = f32x4_splat((sum(squares) / values.len() as f32 + epsilon).sqrt().recip());
    for (values, &weights) in values.as_chunks_mut().0.iter_mut().zip(weights.as_chunks().0) {
        *values = to_floats(f32x4_mul(f32x4_mul(from_floats(*values), scale), from_floats(weights)));
    }
}

/// Turns scores, times `scale`, into shares that add up to 1.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn softmax(scores: &mut [f32], scale: f32) {
    let largest = f32x4_splat(max(scores));
    let scale = f32x4_splat(scale);
    let scores = scores.as_chunks_mut().0;
    let mut total = f32x4_splat(0.0);
    for scores in &mut *scores {
        let powers = exp(f32x4_mul(f32x4_sub(from_floats(*scores), largest), scale));
        total = f32x4_add(total, powers);
        *scores = to_floats(powers);
    }
    let share = f32x4_splat(sum(total).recip());
    for scores in scores {
        *scores = to_floats(f32x4_mul(from_floats(*scores), share));
    }
}

/// Multiplies each value by the SiLU of its gate.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn gate(values: &mut [f32], gates: &[f32]) {
    for (values, &gates) in values.as_chunks_mut().0.iter_mut().zip(gates.as_chunks().0) {
        let gates = from_floats(gates);
        let open = f32x4_div(gates, f32x4_add(f32x4_splat(1.0), exp(f32x4_sub(f32x4_splat(0.0), gates))));
        *values = to_floats(f32x4_mul(from_floats(*values), open));
    }
}

/// e to the power of x, as 2 to a whole power times a short series for the rest.
#[inline(always)]
fn exp(x: v128) -> v128 {
    /// Further out nothing changes a sum, and products would become subnormal, which some processors take long over.
    const REACH: f32 = 50.0;
    let x = f32x4_pmin(f32x4_pmax(x, f32x4_splat(-REACH)), f32x4_splat(REACH));
    let rounded = f32x4_add(f32x4_mul(x, f32x4_splat(std::f32::consts::LOG2_E)), f32x4_splat(ROUNDER));
    let whole = f32x4_sub(rounded, f32x4_splat(ROUNDER));
    let rest = f32x4_sub(x, f32x4_mul(whole, f32x4_splat(std::f32::consts::LN_2)));
    let mut series = f32x4_splat(1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = f32x4_add(f32x4_mul(series, rest), f32x4_splat(coefficient));
    }
    i32x4_add(series, i32x4_shl(rounded, f32::MANTISSA_DIGITS - 1))
}
