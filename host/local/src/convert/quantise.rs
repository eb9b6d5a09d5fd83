//! Q8_0, rounded as ggml's reference does.

use half::f16;

/// The count of numbers must be a multiple of 32.
pub fn q8(numbers: &[f32]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(numbers.len() / 32 * 34);
    for block in numbers.as_chunks::<32>().0 {
        let scale = block.iter().fold(0.0, |max, number| number.abs().max(max)) / 127.0;
        let inverse = if scale == 0.0 { 0.0 } else { 1.0 / scale };
        bytes.extend(f16::from_f32(scale).to_le_bytes());
        bytes.extend(block.map(|number| (number * inverse).round() as i8 as u8));
    }
    bytes
}
