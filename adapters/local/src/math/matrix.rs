//! A matrix of weights, and the products that take nearly all of a model's time.

use std::io;

use super::{
    BATCH, Encoding, GROUP, Input,
    formats::{Format, HALVES, Weights, with_format},
    input::{Numbers, TILE, dot},
    simd::*,
};

/// The rows that are worked on together, so that an input's numbers are fetched once for all of them.
const PANEL: usize = 8;
/// About as much of a file as stays in the processor's cache while it is put in order.
const READ_BYTES: usize = 1 << 19;

pub struct Matrix {
    encoding: Encoding,
    rows: usize,
    /// In the order of their use. Each panel has the first blocks of its rows, then the second, and so on. Rows of
    /// zeros fill the last panel.
    blocks: Vec<u8>,
}

impl Matrix {
    /// Takes its bytes from `fill`, row after row.
    pub fn read(
        encoding: Encoding,
        columns: usize,
        rows: usize,
        mut fill: impl FnMut(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<Self> {
        let [in_file, in_memory] =
            [Encoding::bytes_in_file, Encoding::bytes_in_memory].map(|size| size(encoding, columns as u64) as usize);
        let mut blocks = Vec::new();
        blocks.try_reserve_exact(in_memory.saturating_mul(rows.next_multiple_of(PANEL)))?;
        let at_once = READ_BYTES.div_ceil(in_file).next_multiple_of(PANEL);
        let mut bytes = Vec::new();
        for first in (0..rows).step_by(at_once) {
            let count = at_once.min(rows - first);
            bytes.resize(count * in_file, 0);
            fill(&mut bytes)?;
            bytes.resize(count.next_multiple_of(PANEL) * in_file, 0);
            let widened = encoding.widen(&bytes);
            with_format!(encoding, F => interleave::<F>(widened.as_ref().unwrap_or(&bytes), in_memory, &mut blocks));
        }
        Ok(Self { encoding, rows, blocks })
    }

    pub fn row(&self, row: usize) -> Vec<f32> {
        let panel = self.panels().nth(row / PANEL).unwrap_or_default();
        with_format!(self.encoding, F => floats::<F>(panel, row % PANEL))
    }

    /// The product with each token's vector, token after token.
    pub fn times(&self, input: &Input) -> Vec<f32> {
        let mut products = vec![0.0; self.rows * input.scales.len()];
        with_format!(self.encoding, F => match input.stride {
            1 => times_one::<F>(self, input, &mut products),
            _ => times_batch::<F>(self, input, &mut products),
        });
        products
    }

    fn panels(&self) -> impl Iterator<Item = &[u8]> {
        self.blocks.chunks_exact(self.blocks.len() / self.rows.div_ceil(PANEL))
    }
}

/// Appends whole panels of rows that have `length` bytes each.
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn interleave<F: Format>(rows: &[u8], length: usize, blocks: &mut Vec<u8>) {
    let start = blocks.len();
    blocks.resize(start + rows.len(), 0);
    let mut places = blocks[start..].chunks_exact_mut(PANEL * F::BYTES);
    for panel in rows.chunks_exact(PANEL * length) {
        for (column, place) in (0..length / F::BYTES).zip(&mut places) {
            eight!(|row| {
                let block = &panel[row * length + column * F::BYTES..][..F::BYTES];
                place[row * F::BYTES..][..F::BYTES].copy_from_slice(block);
            });
        }
    }
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn floats<F: Format>(panel: &[u8], row: usize) -> Vec<f32> {
    let mut floats = Vec::with_capacity(panel.len() / PANEL / F::BYTES * F::GROUPS * GROUP);
    for block in panel.chunks_exact(F::BYTES).skip(row).step_by(PANEL) {
        for group in 0..F::GROUPS {
            let Weights { integers, scale, offset } = F::unpack(block, group, &HALVES);
            for shorts in integers {
                for words in [i32x4_extend_low_i16x8(shorts), i32x4_extend_high_i16x8(shorts)] {
                    let scaled = f32x4_mul(f32x4_convert_i32x4(words), scale);
                    floats.extend(to_floats(f32x4_add(scaled, offset.unwrap_or(f32x4_splat(0.0)))));
                }
            }
        }
    }
    floats
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn times_one<F: Format>(matrix: &Matrix, input: &Input, products: &mut [f32]) {
    let halves = &*HALVES;
    let scale = input.scales[0];
    for (panel, products) in matrix.panels().zip(products.chunks_mut(PANEL)) {
        let mut sums = [f32x4_splat(0.0); PANEL];
        for (index, &numbers) in input.groups.iter().enumerate() {
            let (blocks, group) = column::<F>(panel, index);
            eight!(|row| {
                let weights = F::unpack(&blocks[row * F::BYTES..][..F::BYTES], group, halves);
                accumulate(&mut sums[row], weights.times(&numbers));
            });
        }
        eight!(|row| if let Some(product) = products.get_mut(row) {
            *product = sum(sums[row]) * scale;
        });
    }
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn times_batch<F: Format>(matrix: &Matrix, input: &Input, products: &mut [f32]) {
    let halves = &*HALVES;
    for (first, panel) in (0..).step_by(PANEL).zip(matrix.panels()) {
        let mut sums = [[f32x4_splat(0.0); BATCH]; PANEL];
        for (index, tiles) in input.groups.as_chunks::<TILE>().0.chunks_exact(input.stride / TILE).enumerate() {
            let (blocks, group) = column::<F>(panel, index);
            for (block, sums) in blocks.chunks_exact(F::BYTES).zip(&mut sums) {
                let weights = F::unpack(block, group, halves);
                four!(|tile| if let Some(numbers) = tiles.get(tile) {
                    four!(|token| accumulate(&mut sums[tile * TILE + token], weights.times(&numbers[token])));
                });
            }
        }
        for (token, (products, scale)) in products.chunks_exact_mut(matrix.rows).zip(&input.scales).enumerate() {
            eight!(|row| if let Some(product) = products.get_mut(first + row) {
                *product = sum(sums[row][token]) * scale;
            });
        }
    }
}

/// The blocks of a panel that hold each row's group number `index`, and which of their groups that is.
#[inline(always)]
fn column<F: Format>(panel: &[u8], index: usize) -> (&[u8], usize) {
    (&panel[index / F::GROUPS * PANEL * F::BYTES..][..PANEL * F::BYTES], index % F::GROUPS)
}

impl Weights {
    /// Four floats whose sum is the dot product.
    #[inline(always)]
    fn times(&self, numbers: &Numbers) -> v128 {
        let scaled = f32x4_mul(dot(&self.integers, &numbers.integers), self.scale);
        match self.offset {
            Some(offset) => f32x4_add(scaled, f32x4_mul(offset, numbers.sums)),
            None => scaled,
        }
    }
}
