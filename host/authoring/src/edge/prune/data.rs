//! The data that is left, at the addresses that it had.

use wasm_encoder::{ConstExpr, DataSection};

use super::{live::Live, module::Module};

/// A shorter stretch of dead data is written as zeros, so that an instance has few segments to copy.
const MIN_GAP_BYTES: usize = 1024;

pub fn section(module: &Module<'_>, live: &Live) -> DataSection {
    let mut places: Vec<_> = live.data.iter().filter(|place| !place.is_empty()).collect();
    places.sort_by_key(|place| place.start);
    let mut section = DataSection::new();
    for segment in &module.segments {
        let mut runs: Vec<(usize, Vec<u8>)> = Vec::new();
        for &place in places.iter().filter(|place| segment.place.contains(&place.start)) {
            let piece = &module.bytes[place.clone()];
            match runs.last_mut().filter(|(start, run)| place.start < *start + run.len() + MIN_GAP_BYTES) {
                Some((start, run)) => {
                    run.resize(run.len().max(place.end - *start), 0);
                    run[place.start - *start..place.end - *start].copy_from_slice(piece);
                }
                None => runs.push((place.start, piece.into())),
            }
        }
        for (start, run) in runs {
            let address = segment.address.wrapping_add((start - segment.place.start) as i32);
            section.active(0, &ConstExpr::i32_const(address), run);
        }
    }
    section
}
