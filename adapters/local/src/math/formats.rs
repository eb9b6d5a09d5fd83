//! The blocks in which weights lie in memory. All but [`Wide`] are GGUF's own.

#![expect(non_camel_case_types, reason = "these are their usual names")]

use std::sync::LazyLock;

use super::{
    Encoding, GROUP,
    input::{quantise, scale},
    simd::*,
};

/// Evaluates an expression with `$name` as the [`Format`] that an [`Encoding`] has in memory.
macro_rules! with_format {
    ($encoding:expr, $name:ident => $body:expr) => {
        with_format!($encoding, $name, $body; F32 Wide, F16 Wide, BF16 Wide, Q8_0 Q8_0, Q4_0 Q4_0, Q4_1 Q4_1, Q5_0 Q5_0,
            Q5_1 Q5_1, Q4_K Q4_K, Q5_K Q5_K, Q6_K Q6_K)
    };
    ($encoding:expr, $name:ident, $body:expr; $($case:ident $format:ident),*) => {
        match $encoding {
            $($crate::math::Encoding::$case => {
                type $name = $crate::math::formats::$format;
                $body
            })*
        }
    };
}
pub(super) use with_format;

/// The value of every 16-bit float. One look-up costs less than the arithmetic.
pub struct Halves(Box<[f32; 1 << 16]>);

pub static HALVES: LazyLock<Halves> = LazyLock::new(|| {
    let all: Vec<_> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
    Halves(Encoding::F16.floats(&all).and_then(|floats| floats.try_into().ok()).expect("a float for each"))
});

impl Halves {
    #[inline(always)]
    fn at(&self, block: &[u8], at: usize) -> f32 {
        self.0[usize::from(u16::from_le_bytes(block[at..].as_chunks().0[0]))]
    }
}

/// [`GROUP`] weights, each of which is `integer * scale + offset`.
pub struct Weights {
    pub integers: [v128; 4],
    pub scale: v128,
    pub offset: Option<v128>,
}

impl Weights {
    #[inline(always)]
    fn new(integers: [v128; 4], scale: f32, offset: Option<f32>) -> Self {
        Self { integers, scale: f32x4_splat(scale), offset: offset.map(|offset| from_floats([offset; 4])) }
    }
}

pub trait Format {
    /// The size of a block, and the groups in it.
    const BYTES: usize;
    const GROUPS: usize = 1;

    fn unpack(block: &[u8], group: usize, halves: &Halves) -> Weights;
}

/// What floats become as they are loaded, so that they take the same kernels: 14-bit integers and a 32-bit scale.
/// A group's largest weights keep more bits than a 16-bit float has.
pub struct Wide;

impl Wide {
    #[inline(always)]
    pub fn pack(values: &[f32; GROUP]) -> [u8; Self::BYTES] {
        let scale = scale(values, (1 << 13) - 1);
        let integers = quantise(values, scale);
        let mut block = [0; Self::BYTES];
        four!(|at| block[16 * at..][..16].copy_from_slice(&to_bytes(integers[at])));
        block[64..].copy_from_slice(&scale.to_le_bytes());
        block
    }
}

impl Format for Wide {
    const BYTES: usize = 68;

    #[inline(always)]
    fn unpack(block: &[u8], _: usize, _: &Halves) -> Weights {
        Weights::new(four!(|at| load(&block[16 * at..])), f32::from_le_bytes(four!(|at| block[64 + at])), None)
    }
}

/// A scale and 32 bytes.
pub struct Q8_0;

impl Format for Q8_0 {
    const BYTES: usize = 34;

    #[inline(always)]
    fn unpack(block: &[u8], _: usize, halves: &Halves) -> Weights {
        Weights::new(four!(|at| load_signed(&block[2 + 8 * at..])), halves.at(block, 0), None)
    }
}

pub type Q4_0 = Small<false, false>;
pub type Q4_1 = Small<false, true>;
pub type Q5_0 = Small<true, false>;
pub type Q5_1 = Small<true, true>;

/// A scale, perhaps an offset, perhaps 32 fifth bits, and 16 bytes whose low halves come before their high halves.
/// With no offset, the middle of the range is zero.
pub struct Small<const FIFTH: bool, const OFFSET: bool>;

/// For each byte of fifth bits, the eight 16-bit numbers that it adds.
static FIFTH_BITS: [[u8; 16]; 256] = {
    let mut table = [[0; 16]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        let byte = at / 8;
        let bit = at % 8;
        table[byte][2 * bit] = (byte >> bit & 1) as u8 * 16;
        at += 1;
    }
    table
};

impl<const FIFTH: bool, const OFFSET: bool> Format for Small<FIFTH, OFFSET> {
    const BYTES: usize = 2 + 2 * OFFSET as usize + 4 * FIFTH as usize + 16;

    #[inline(always)]
    fn unpack(block: &[u8], _: usize, halves: &Halves) -> Weights {
        let nibbles = Self::BYTES - 16;
        let mut integers = four!(|at| bits(&block[nibbles + 8 * (at % 2)..], 4 * (at / 2), 4));
        if FIFTH {
            integers = four!(|at| v128_or(integers[at], load(&FIFTH_BITS[usize::from(block[nibbles - 4 + at])])));
        }
        let scale = halves.at(block, 0);
        let middle = if FIFTH { -16.0 } else { -8.0 };
        Weights::new(integers, scale, Some(if OFFSET { halves.at(block, 2) } else { middle * scale }))
    }
}

pub type Q4_K = Large<false>;
pub type Q5_K = Large<true>;

/// Eight groups: a scale of scales and one of offsets, 6-bit scales and offsets in 12 bytes, perhaps 32 bytes of fifth
/// bits, and 128 bytes, each 32 of which hold two groups.
pub struct Large<const FIFTH: bool>;

impl<const FIFTH: bool> Format for Large<FIFTH> {
    const BYTES: usize = 16 + 32 * FIFTH as usize + 128;
    const GROUPS: usize = 8;

    #[inline(always)]
    fn unpack(block: &[u8], group: usize, halves: &Halves) -> Weights {
        let packed = &block[4..16];
        let (scale, offset) = if group < 4 {
            (packed[group] & 63, packed[group + 4] & 63)
        } else {
            (packed[group + 4] & 15 | packed[group - 4] >> 6 << 4, packed[group + 4] >> 4 | packed[group] >> 6 << 4)
        };
        let nibbles = Self::BYTES - 128 + 32 * (group / 2);
        let mut integers = four!(|at| bits(&block[nibbles + 8 * at..], 4 * (group % 2), 4));
        if FIFTH {
            integers = four!(|at| v128_or(integers[at], i16x8_shl(bits(&block[16 + 8 * at..], group, 1), 4)));
        }
        Weights::new(integers, halves.at(block, 0) * f32::from(scale), Some(-halves.at(block, 2) * f32::from(offset)))
    }
}

/// Eight groups: 128 bytes of low four bits, 64 of high two bits, a signed byte that scales each half of a group, and
/// a scale of those.
pub struct Q6_K;

impl Format for Q6_K {
    const BYTES: usize = 210;
    const GROUPS: usize = 8;

    #[inline(always)]
    fn unpack(block: &[u8], group: usize, halves: &Halves) -> Weights {
        let half = group / 4;
        let quarter = group % 4;
        let integers = four!(|at| {
            let low = bits(&block[64 * half + 32 * (quarter % 2) + 8 * at..], 4 * (quarter / 2), 4);
            let high = bits(&block[128 + 32 * half + 8 * at..], 2 * quarter, 2);
            let centred = i16x8_sub(v128_or(low, i16x8_shl(high, 4)), i16x8_splat(32));
            i16x8_mul(centred, i16x8_splat(block[192 + 2 * group + at / 2].cast_signed().into()))
        });
        Weights::new(integers, halves.at(block, 208), None)
    }
}

/// `count` bits of each of eight bytes, from bit `from` up.
#[inline(always)]
fn bits(bytes: &[u8], from: usize, count: usize) -> v128 {
    v128_and(i16x8_shr(load_unsigned(bytes), from as u32), i16x8_splat((1 << count) - 1))
}
