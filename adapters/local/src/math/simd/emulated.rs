//! The same instructions in plain Rust, so that the kernels are tested natively too.

use std::array::from_fn;

#[derive(Clone, Copy)]
#[expect(non_camel_case_types, reason = "it is named as in `core::arch::wasm32`")]
pub struct v128([u8; 16]);

/// Conversions to and from the lanes of one type.
macro_rules! lanes {
    ($($to:ident, $from:ident: [$lane:ty; $count:literal];)*) => {$(
        pub fn $to(vector: v128) -> [$lane; $count] {
            from_fn(|lane| <$lane>::from_le_bytes(vector.0.as_chunks().0[lane]))
        }

        pub fn $from(lanes: [$lane; $count]) -> v128 {
            load(lanes.map(<$lane>::to_le_bytes).as_flattened())
        }
    )*};
}

lanes! {
    to_floats, from_floats: [f32; 4];
    to_words, from_words: [i32; 4];
    to_shorts, from_shorts: [i16; 8];
}

/// Instructions that treat each pair of lanes alike.
macro_rules! pairwise {
    ($($name:ident: $to:ident, $from:ident, $operation:expr;)*) => {$(
        pub fn $name(a: v128, b: v128) -> v128 {
            let a = $to(a);
            let b = $to(b);
            $from(from_fn(|lane| $operation(a[lane], b[lane])))
        }
    )*};
}

pairwise! {
    f32x4_add: to_floats, from_floats, |a, b| a + b;
    f32x4_sub: to_floats, from_floats, |a, b| a - b;
    f32x4_mul: to_floats, from_floats, |a, b| a * b;
    f32x4_div: to_floats, from_floats, |a, b| a / b;
    f32x4_pmax: to_floats, from_floats, |a, b| if a < b { b } else { a };
    f32x4_pmin: to_floats, from_floats, |a, b| if b < a { b } else { a };
    i32x4_add: to_words, from_words, i32::wrapping_add;
    i32x4_max: to_words, from_words, i32::max;
    i32x4_sub: to_words, from_words, i32::wrapping_sub;
    i16x8_sub: to_shorts, from_shorts, i16::wrapping_sub;
    i16x8_mul: to_shorts, from_shorts, i16::wrapping_mul;
    v128_and: to_words, from_words, |a, b| a & b;
    v128_or: to_words, from_words, |a, b| a | b;
}

pub fn load(bytes: &[u8]) -> v128 {
    v128(from_fn(|at| bytes[at]))
}

pub fn load_signed(bytes: &[u8]) -> v128 {
    from_shorts(from_fn(|at| bytes[at].cast_signed().into()))
}

pub fn load_unsigned(bytes: &[u8]) -> v128 {
    from_shorts(from_fn(|at| bytes[at].into()))
}

pub fn accumulate(sums: &mut v128, more: v128) {
    *sums = f32x4_add(*sums, more);
}

pub fn to_bytes(vector: v128) -> [u8; 16] {
    vector.0
}

pub fn f32x4_splat(value: f32) -> v128 {
    from_floats([value; 4])
}

pub fn i32x4_splat(value: i32) -> v128 {
    from_words([value; 4])
}

pub fn i16x8_splat(value: i16) -> v128 {
    from_shorts([value; 8])
}

pub fn f32x4_abs(a: v128) -> v128 {
    from_floats(to_floats(a).map(f32::abs))
}

pub fn f32x4_convert_i32x4(a: v128) -> v128 {
    from_floats(to_words(a).map(|lane| lane as f32))
}

pub fn i32x4_shl(a: v128, bits: u32) -> v128 {
    from_words(to_words(a).map(|lane| lane << bits))
}

pub fn i16x8_shl(a: v128, bits: u32) -> v128 {
    from_shorts(to_shorts(a).map(|lane| lane << bits))
}

pub fn i16x8_shr(a: v128, bits: u32) -> v128 {
    from_shorts(to_shorts(a).map(|lane| lane >> bits))
}

pub fn i32x4_extend_low_i16x8(a: v128) -> v128 {
    from_words(from_fn(|lane| to_shorts(a)[lane].into()))
}

pub fn i32x4_extend_high_i16x8(a: v128) -> v128 {
    from_words(from_fn(|lane| to_shorts(a)[lane + 4].into()))
}

pub fn i16x8_narrow_i32x4(a: v128, b: v128) -> v128 {
    let words = [to_words(a), to_words(b)];
    from_shorts(from_fn(|lane| words.as_flattened()[lane].clamp(i16::MIN.into(), i16::MAX.into()) as i16))
}

pub fn i32x4_dot_i16x8(a: v128, b: v128) -> v128 {
    let a = to_shorts(a);
    let b = to_shorts(b);
    let product = |lane: usize| i32::from(a[lane]) * i32::from(b[lane]);
    from_words(from_fn(|lane| product(2 * lane).wrapping_add(product(2 * lane + 1))))
}
