//! A matrix of weights, and the products that take nearly all of a model's time.

use std::io;

use super::{
    BATCH, Encoding, GROUP, Input,
    formats::{Format, HALVES, Weights, with_format},
    input::{Numbers, TILE, dot},
    simd::*,
};

/// Floats are converted this many bytes at a time, while they are in the processor's cache.
const FLOAT_BYTES: u64 = 1 << 18;

pub struct Matrix {
    encoding: Encoding,
    rows: usize,
    /// Row after row.
    blocks: Vec<u8>,
}

impl Matrix {
    /// Takes its bytes from `fill`. Quantised ones go straight to their place.
    pub fn read(
        encoding: Encoding,
        columns: usize,
        rows: usize,
        mut fill: impl FnMut(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<Self> {
        let values = columns as u64 * rows as u64;
        let size = encoding.bytes_in_memory(values) as usize;
        let mut blocks = Vec::new();
        blocks.try_reserve_exact(size)?;
        if encoding.float_size().is_some() {
            let (mut left, mut floats) = (encoding.bytes_in_file(values), Vec::new());
            while left > 0 {
                floats.resize(left.min(FLOAT_BYTES) as usize, 0);
                fill(&mut floats)?;
                encoding.widen(&floats, &mut blocks);
                left -= floats.len() as u64;
            }
        } else {
            blocks.resize(size, 0);
            fill(&mut blocks)?;
        }
        Ok(Self { encoding, rows, blocks })
    }

    pub fn row(&self, row: usize) -> Vec<f32> {
        let size = self.blocks.len() / self.rows;
        with_format!(self.encoding, F => floats::<F>(&self.blocks[row * size..][..size]))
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

    fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.blocks.chunks_exact(self.blocks.len() / self.rows)
    }
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn floats<F: Format>(blocks: &[u8]) -> Vec<f32> {
    let mut floats = Vec::with_capacity(blocks.len() / F::BYTES * F::GROUPS * GROUP);
    for (block, group) in
        blocks.chunks_exact(F::BYTES).flat_map(|block| (0..F::GROUPS).map(move |group| (block, group)))
    {
        let Weights { integers, scale, offset } = F::unpack(block, group, &HALVES);
        for shorts in integers {
            for words in [i32x4_extend_low_i16x8(shorts), i32x4_extend_high_i16x8(shorts)] {
                let scaled = f32x4_mul(f32x4_convert_i32x4(words), scale);
                floats.extend(to_floats(f32x4_add(scaled, offset.unwrap_or(f32x4_splat(0.0)))));
            }
        }
    }
    floats
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn times_one<F: Format>(matrix: &Matrix, input: &Input, products: &mut [f32]) {
    let (halves, scale) = (&*HALVES, input.scales[0]);
    for (row, product) in matrix.rows().zip(products) {
        let mut sums = f32x4_splat(0.0);
        for (block, groups) in row.chunks_exact(F::BYTES).zip(input.groups.chunks_exact(F::GROUPS)) {
            for (group, numbers) in groups.iter().enumerate() {
                sums = f32x4_add(sums, F::unpack(block, group, halves).times(numbers));
            }
        }
        *product = sum(sums) * scale;
    }
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn times_batch<F: Format>(matrix: &Matrix, input: &Input, products: &mut [f32]) {
    let halves = &*HALVES;
    for (index, row) in matrix.rows().enumerate() {
        let mut sums = [[f32x4_splat(0.0); TILE]; BATCH / TILE];
        let mut groups = input.groups.as_chunks::<TILE>().0.chunks_exact(input.stride / TILE);
        for block in row.chunks_exact(F::BYTES) {
            for (group, tiles) in (0..F::GROUPS).zip(&mut groups) {
                let weights = F::unpack(block, group, halves);
                for (sums, tile) in sums.iter_mut().zip(tiles) {
                    four!(|token| sums[token] = f32x4_add(sums[token], weights.times(&tile[token])));
                }
            }
        }
        for (token, (&sums, scale)) in sums.as_flattened().iter().zip(&input.scales).enumerate() {
            products[token * matrix.rows + index] = sum(sums) * scale;
        }
    }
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
