//! Between memory and vectors. The lengths of the slices are checked, and WebAssembly needs no alignment.

#![expect(unsafe_code, reason = "vector loads take pointers")]

use core::{arch::wasm32::*, mem::transmute, ptr};

/// The first 16 bytes.
#[inline(always)]
pub fn load(bytes: &[u8]) -> v128 {
    // SAFETY: the slice has the 16 bytes that are read.
    unsafe { v128_load(bytes[..16].as_ptr().cast()) }
}

/// The first 8 bytes, as signed numbers of 16 bits.
#[inline(always)]
pub fn load_signed(bytes: &[u8]) -> v128 {
    // SAFETY: the slice has the 8 bytes that are read.
    unsafe { i16x8_load_extend_i8x8(bytes[..8].as_ptr().cast()) }
}

/// The first 8 bytes, as unsigned numbers of 16 bits.
#[inline(always)]
pub fn load_unsigned(bytes: &[u8]) -> v128 {
    // SAFETY: the slice has the 8 bytes that are read.
    unsafe { i16x8_load_extend_u8x8(bytes[..8].as_ptr()) }
}

/// Adds to four floats in memory, there and then.
///
/// Cranelift keeps loads in their order, but puts arithmetic off until something needs its result. With no stores among
/// them, an unrolled loop's loads would all come first, and overflow the registers.
#[inline(always)]
pub fn accumulate(sums: &mut v128, more: v128) {
    // SAFETY: a reference is valid for both.
    unsafe { ptr::write_volatile(sums, f32x4_add(ptr::read_volatile(sums), more)) }
}

#[inline(always)]
pub fn from_floats(floats: [f32; 4]) -> v128 {
    // SAFETY: both have 16 bytes, and any bits are a value of both.
    unsafe { transmute(floats) }
}

#[inline(always)]
pub fn to_floats(vector: v128) -> [f32; 4] {
    // SAFETY: both have 16 bytes, and any bits are a value of both.
    unsafe { transmute(vector) }
}

#[inline(always)]
pub fn to_bytes(vector: v128) -> [u8; 16] {
    // SAFETY: both have 16 bytes, and any bits are a value of both.
    unsafe { transmute(vector) }
}
