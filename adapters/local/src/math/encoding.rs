//! The ways in which a GGUF file stores numbers.

use super::{
    GROUP,
    formats::{Format, Wide, with_format},
    simd::*,
};

#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(non_camel_case_types, reason = "these are their usual names")]
pub enum Encoding {
    F32,
    F16,
    BF16,
    Q8_0,
    Q4_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q4_K,
    Q5_K,
    Q6_K,
}

impl Encoding {
    /// The error completes a sentence about a tensor.
    pub fn from_code(code: u32) -> Result<Self, String> {
        let other = match code {
            0 => return Ok(Self::F32),
            1 => return Ok(Self::F16),
            2 => return Ok(Self::Q4_0),
            3 => return Ok(Self::Q4_1),
            6 => return Ok(Self::Q5_0),
            7 => return Ok(Self::Q5_1),
            8 => return Ok(Self::Q8_0),
            12 => return Ok(Self::Q4_K),
            13 => return Ok(Self::Q5_K),
            14 => return Ok(Self::Q6_K),
            30 => return Ok(Self::BF16),
            10 => "Q2_K".into(),
            11 => "Q3_K".into(),
            16..=23 | 29 => "one of the IQ types".into(),
            _ => format!("type {code}"),
        };
        Err(format!(
            "is stored as {other}; F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K and Q6_K can be run"
        ))
    }

    /// A row's length must be a multiple of this.
    pub fn block(self) -> usize {
        with_format!(self, F => F::GROUPS * GROUP)
    }

    pub fn bytes_in_file(self, values: u64) -> u64 {
        self.float_size().map_or_else(|| self.bytes_in_memory(values), |size| values.saturating_mul(size as u64))
    }

    pub fn bytes_in_memory(self, values: u64) -> u64 {
        values.div_ceil(self.block() as u64).saturating_mul(with_format!(self, F => F::BYTES) as u64)
    }

    /// The bytes of one number, unless it is quantised.
    fn float_size(self) -> Option<usize> {
        match self {
            Self::F32 => Some(4),
            Self::F16 | Self::BF16 => Some(2),
            _ => None,
        }
    }

    /// The numbers, unless they are quantised.
    pub fn floats(self, bytes: &[u8]) -> Option<Vec<f32>> {
        let size = self.float_size()?;
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_multiple_of(size * GROUP), 0);
        let groups = padded.chunks(size * GROUP);
        Some(groups.flat_map(|group| self.float_group(group)).take(bytes.len() / size).collect())
    }

    /// The numbers as [`Wide`] blocks, unless they are quantised.
    #[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
    pub(super) fn widen(self, bytes: &[u8]) -> Option<Vec<u8>> {
        let groups = bytes.chunks_exact(self.float_size()? * GROUP);
        let mut blocks = Vec::with_capacity(groups.len());
        for group in groups {
            blocks.push(Wide::pack(&self.float_group(group)));
        }
        Some(blocks.into_flattened())
    }

    #[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
    #[inline]
    fn float_group(self, bytes: &[u8]) -> [f32; GROUP] {
        let mut floats = [0.0; GROUP];
        let fours = floats.as_chunks_mut().0;
        four!(|at| {
            let [low, high] = match self {
                Self::F32 => [load(&bytes[32 * at..]), load(&bytes[32 * at + 16..])],
                _ => {
                    let shorts = load(&bytes[16 * at..]);
                    let [low, high] = [i32x4_extend_low_i16x8(shorts), i32x4_extend_high_i16x8(shorts)];
                    if self == Self::F16 {
                        [halves(low), halves(high)]
                    } else {
                        [i32x4_shl(low, 16), i32x4_shl(high, 16)]
                    }
                }
            };
            fours[2 * at] = to_floats(low);
            fours[2 * at + 1] = to_floats(high);
        });
        floats
    }
}

/// Four 16-bit floats, sign-extended to their lanes, as 32-bit ones. Infinity, which no weight is, becomes 65,536.
#[inline(always)]
fn halves(lanes: v128) -> v128 {
    /// 2 to the power of the difference between the two exponents' biases.
    const REBIAS: f32 = (1_u128 << (127 - 15)) as f32;
    f32x4_mul(v128_and(i32x4_shl(lanes, 13), i32x4_splat(0x8fff_e000_u32.cast_signed())), f32x4_splat(REBIAS))
}
