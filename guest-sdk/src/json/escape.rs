//! The inside of a JSON string, a vector of bytes at a time.
//!
//! With `serde_json`'s escaping in its place, a call with an agent's conversation of 310 KB takes 2.5 times the fuel.

const BLOCK: usize = 16;

/// Appends `text` with quotes, backslashes and control characters escaped.
pub(super) fn escape(out: &mut Vec<u8>, text: &str) {
    let mut rest = text.as_bytes();
    out.reserve(rest.len());
    while let Some(window) = rest.first_chunk::<{ 2 * BLOCK }>() {
        let mut special = special_bytes(block_at(window, 0));
        let mut start = 0;
        while special != 0 {
            let at = special.trailing_zeros() as usize;
            push_run(out, block_at(window, start), at - start);
            push(out, window[at]);
            special &= special - 1;
            start = at + 1;
        }
        push_run(out, block_at(window, start), BLOCK - start);
        rest = &rest[BLOCK..];
    }
    for &byte in rest {
        push(out, byte);
    }
}

#[inline(always)]
fn block_at(window: &[u8; 2 * BLOCK], start: usize) -> &[u8; BLOCK] {
    window[start..].first_chunk().expect("a run starts in the first block")
}

/// Stores a whole block and cuts it back. A copy of any other length is a call into the runtime, which costs more than
/// it saves on text as broken up as source code.
#[inline(always)]
fn push_run(out: &mut Vec<u8>, block: &[u8; BLOCK], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(block);
    out.truncate(end);
}

/// A bit for each byte that needs escaping.
#[cfg(target_feature = "simd128")]
fn special_bytes(block: &[u8; BLOCK]) -> u16 {
    use std::arch::wasm32::*;
    let both = u128::from_le_bytes(*block);
    let bytes = u64x2(both as u64, (both >> 64) as u64);
    let marks = v128_or(u8x16_eq(bytes, u8x16_splat(b'"')), u8x16_eq(bytes, u8x16_splat(b'\\')));
    u8x16_bitmask(v128_or(marks, u8x16_lt(bytes, u8x16_splat(b' '))))
}

#[cfg(not(target_feature = "simd128"))]
fn special_bytes(block: &[u8; BLOCK]) -> u16 {
    block.iter().rfold(0, |bits, byte| bits << 1 | u16::from(matches!(byte, b'"' | b'\\' | ..b' ')))
}

#[inline(always)]
fn push(out: &mut Vec<u8>, byte: u8) {
    let letter = match byte {
        b'"' | b'\\' => byte,
        0x20.. => return out.push(byte),
        b'\n' => b'n',
        b'\t' => b't',
        b'\r' => b'r',
        _ => return out.extend_from_slice(&[b'\\', b'u', b'0', b'0', b'0' + (byte >> 4), hex(byte & 15)]),
    };
    out.extend_from_slice(&[b'\\', letter]);
}

fn hex(digit: u8) -> u8 {
    b"0123456789abcdef"[usize::from(digit)]
}
