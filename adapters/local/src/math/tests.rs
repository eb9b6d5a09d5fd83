use std::io::Read;

use super::{Encoding::*, *};

fn half(bytes: &[u8], at: usize) -> f32 {
    let bits = u16::from_le_bytes([bytes[at], bytes[at + 1]]);
    let exponent = i32::from(bits >> 10 & 31);
    let fraction = f32::from(bits & 1023) / 1024.0;
    let size = if exponent == 0 { fraction * 2_f32.powi(-14) } else { (1.0 + fraction) * 2_f32.powi(exponent - 15) };
    if bits >> 15 == 1 { -size } else { size }
}

/// One weight of a block, as the format defines it.
fn weight(encoding: Encoding, block: &[u8], at: usize) -> f32 {
    let bits = |byte: usize, from: usize, count: usize| f32::from(block[byte] >> from & ((1_u16 << count) - 1) as u8);
    let small = |start: usize| bits(start + at % 16, at / 16 * 4, 4);
    let fifth = |start: usize| 16.0 * bits(start + at / 8, at % 8, 1);
    let group = at / 32;
    let place = at % 32;
    let large = |start: usize, high: f32| {
        let six = |low: usize, nibble: usize| match group {
            ..4 => bits(low + group, 0, 6),
            _ => bits(8 + group, nibble, 4) + 16.0 * bits(low + group - 4, 6, 2),
        };
        let integer = bits(start + group / 2 * 32 + place, group % 2 * 4, 4) + high;
        half(block, 0) * six(4, 0) * integer - half(block, 2) * six(8, 4)
    };
    match encoding {
        F32 => f32::from_le_bytes(block.as_chunks().0[at]),
        F16 => half(block, 2 * at),
        BF16 => f32::from_le_bytes([0, 0, block[2 * at], block[2 * at + 1]]),
        Q8_0 => half(block, 0) * f32::from(block[2 + at].cast_signed()),
        Q4_0 => half(block, 0) * (small(2) - 8.0),
        Q4_1 => half(block, 0) * small(4) + half(block, 2),
        Q5_0 => half(block, 0) * (small(6) + fifth(2) - 16.0),
        Q5_1 => half(block, 0) * (small(8) + fifth(4)) + half(block, 2),
        Q4_K => large(16, 0.0),
        Q5_K => large(48, 16.0 * bits(16 + place, group, 1)),
        Q6_K => {
            let low = bits(at / 128 * 64 + at % 64, at % 128 / 64 * 4, 4);
            let high = bits(128 + at / 128 * 32 + place, group % 4 * 2, 2);
            half(block, 208) * f32::from(block[192 + at / 16].cast_signed()) * (low + 16.0 * high - 32.0)
        }
    }
}

#[track_caller]
fn assert_near(found: &[f32], expected: &[f32], what: Encoding) {
    let size = expected.iter().map(|value| value.abs()).fold(0.0, f32::max);
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= size * 3e-4, "{what:?}: {found} is not {expected}");
    }
}

#[test]
fn every_encoding_gives_its_weights_and_their_products() {
    const COLUMNS: usize = 512;
    const ROWS: usize = 11;
    let mut random = fastrand::Rng::with_seed(1);
    for encoding in [F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K, Q6_K] {
        let mut bytes = vec![0; encoding.bytes_in_file((COLUMNS * ROWS) as u64) as usize];
        random.fill(&mut bytes);
        let size = encoding.bytes_in_file(encoding.block() as u64) as usize;
        // Floats get moderate exponents.
        for block in bytes.chunks_mut(size) {
            let floats = match encoding {
                F32 | F16 | BF16 => 0..size,
                Q6_K => 208..210,
                _ => 0..4,
            };
            block[floats].iter_mut().skip(1).step_by(2).for_each(|high| *high = *high & 0x81 | 0x3c);
        }
        let blocks = bytes.chunks(size);
        let weights: Vec<_> = blocks.flat_map(|it| (0..encoding.block()).map(|at| weight(encoding, it, at))).collect();
        let mut file = &bytes[..];
        let matrix = Matrix::read(encoding, COLUMNS, ROWS, |bytes| file.read_exact(bytes)).unwrap();
        assert_near(&(0..ROWS).flat_map(|row| matrix.row(row)).collect::<Vec<_>>(), &weights, encoding);

        for tokens in [1, 5, BATCH] {
            let values: Vec<_> = (0..tokens * COLUMNS).map(|_| random.f32() - 0.5).collect();
            let product = |(row, values): (&[f32], &[f32])| row.iter().zip(values).map(|(a, b)| a * b).sum();
            let pairs = values.chunks(COLUMNS).flat_map(|values| weights.chunks(COLUMNS).map(move |row| (row, values)));
            assert_near(
                &matrix.times(&Input::new(&values, COLUMNS)),
                &pairs.map(product).collect::<Vec<_>>(),
                encoding,
            );
        }
    }
}

#[test]
fn the_largest_numbers_do_not_overflow_and_zeros_stay_zeros() {
    let ones = |bytes: &mut [u8]| {
        bytes.as_chunks_mut().0.fill(1_f32.to_le_bytes());
        Ok(())
    };
    let matrix = Matrix::read(F32, GROUP, 1, ones).unwrap();
    assert_near(&matrix.times(&Input::new([[-3.0; GROUP], [0.0; GROUP]].as_flattened(), GROUP)), &[-96.0, 0.0], F32);
}

#[test]
fn every_finite_half_has_its_value() {
    let bytes: Vec<_> = (0..=u16::MAX).filter(|bits| bits >> 10 & 31 != 31).flat_map(u16::to_le_bytes).collect();
    assert!(F16.floats(&bytes).unwrap().into_iter().eq(bytes.chunks(2).map(|bytes| half(bytes, 0))));
}

#[test]
fn the_gate_is_exact_over_its_whole_range() {
    let gates: Vec<_> = (-400..400).map(|at| at as f32 / 3.0).collect();
    let mut values = vec![1.0; gates.len()];
    gate(&mut values, &gates);
    for (found, gate) in values.into_iter().zip(gates) {
        let expected = gate / (1.0 + (-gate).exp());
        assert!((found - expected).abs() <= expected.abs() * 1e-5 + 1e-18, "{gate} gave {found}");
    }
}
