//! The arithmetic, on WebAssembly's 128-bit vectors.
//!
//! A matrix stays as small as it is in the file. Whatever its encoding, 32 weights at a time become 16-bit integers with one
//! scale, and meet an input of 16-bit integers in `i32x4.dot_i16x8_s`, the fastest multiplication that gives the same
//! result on every runtime.
//!
//! The host checks fuel and deadlines at the top of every loop, and saves the vector registers around that. So the hot
//! loops are unrolled into long bodies, and carry no vectors from one round to the next.
//!
//! The entry points turn `simd128` on for themselves, so the crate needs no compiler flags. What they call must be
//! `#[inline(always)]`, or it is compiled without.

mod encoding;
mod formats;
mod input;
mod matrix;
mod simd;
#[cfg(test)]
mod tests;
mod vector;

pub use encoding::Encoding;
pub use input::{BATCH, Input};
pub use matrix::Matrix;
pub use vector::{STRIP, Strip, add, add_weighted, gate, max, normalise, softmax};

/// The weights that share a scale.
const GROUP: usize = 32;
