//! The inside of a JSON string, eight bytes at a time.

const ONES: u64 = u64::MAX / 255;

/// Appends `text` with quotes, backslashes and control characters escaped.
///
/// Each word is stored whole and then cut back to its plain part. Copying runs of any length would be a call into
/// the runtime for each run, which costs more than it saves on text as broken up as source code.
pub(super) fn escape(out: &mut Vec<u8>, text: &str) {
    let mut rest = text.as_bytes();
    out.reserve(rest.len());
    while let Some((word, after)) = rest.split_first_chunk::<8>() {
        out.extend_from_slice(word);
        let special = special_bytes(u64::from_le_bytes(*word));
        if special == 0 {
            rest = after;
        } else {
            let plain = special.trailing_zeros() as usize / 8;
            out.truncate(out.len() - 8 + plain);
            push(out, word[plain]);
            rest = &rest[plain + 1..];
        }
    }
    for &byte in rest {
        push(out, byte);
    }
}

/// Sets the top bit of the first byte that needs escaping. Borrows may set later ones too.
fn special_bytes(word: u64) -> u64 {
    let control = word.wrapping_sub(ONES * 0x20);
    let quote = (word ^ (ONES * u64::from(b'"'))).wrapping_sub(ONES);
    let backslash = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
    (control | quote | backslash) & !word & (ONES << 7)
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
