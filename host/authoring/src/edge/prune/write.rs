//! The module that is left.

use std::ops::Range;

use anyhow::Result;
use tolmach_core::Feature;
use wasm_encoder::{
    CodeSection, ConstExpr, DataCountSection, DataSection, Encode, Function, Instruction, RawSection, SectionId,
};
use wasmparser::{BinaryReader, RelocationType};

use super::{live::Live, module::Module, sections};

/// A shorter stretch of dead data is written as zeros, so that an instance has few segments to copy.
const MIN_GAP_BYTES: usize = 1024;

pub fn module(module: &Module<'_>, live: &Live, absent: u64) -> Result<Vec<u8>> {
    let data = data(module, live);
    let mut written = wasm_encoder::Module::new();
    for (id, contents) in sections(module.bytes)? {
        match id {
            _ if id == SectionId::Custom as u8 => continue,
            _ if id == SectionId::Code as u8 => written.section(&code(module, live, absent)?),
            _ if id == SectionId::Data as u8 => written.section(&data),
            _ if id == SectionId::DataCount as u8 => written.section(&DataCountSection { count: data.len() }),
            _ => written.section(&RawSection { id, data: contents }),
        };
    }
    Ok(written.finish())
}

fn code(module: &Module<'_>, live: &Live, absent: u64) -> Result<CodeSection> {
    let mut trap = Function::new([]);
    trap.instructions().unreachable().end();
    // Both have the same length, so one can take the other's place.
    let [none_absent, now_absent] = [0, absent].map(|bits| {
        let mut bytes = Vec::new();
        Instruction::I64Const((Feature::ABSENT_MARK + bits).cast_signed()).encode(&mut bytes);
        bytes
    });
    let mut code = CodeSection::new();
    for (index, body) in (module.imported_functions..).zip(&module.bodies) {
        if !live.functions.contains(&index) {
            code.function(&trap);
            continue;
        }
        let mut bytes = unpadded(module, body.range())?;
        if let Some(start) = memchr::memmem::find(&bytes, &none_absent) {
            bytes[start..start + now_absent.len()].copy_from_slice(&now_absent);
        }
        code.raw(&bytes);
    }
    Ok(code)
}

/// The linker leaves five bytes for each number that it fills in.
fn unpadded(module: &Module<'_>, place: Range<usize>) -> Result<Vec<u8>> {
    use RelocationType::{FunctionIndexLeb, GlobalIndexLeb, MemoryAddrLeb, MemoryAddrSleb, TableIndexSleb, TypeIndexLeb};
    let mut bytes = Vec::with_capacity(place.len());
    let mut copied = place.start;
    for relocation in module.relocations_in(&place) {
        let start = relocation.offset as usize;
        bytes.extend(&module.bytes[copied..start]);
        let mut number = BinaryReader::new(&module.bytes[start..place.end], start);
        match relocation.ty {
            FunctionIndexLeb | GlobalIndexLeb | MemoryAddrLeb | TypeIndexLeb => number.read_var_u32()?.encode(&mut bytes),
            MemoryAddrSleb | TableIndexSleb => number.read_var_i32()?.encode(&mut bytes),
            _ => {}
        }
        copied = number.original_position();
    }
    bytes.extend(&module.bytes[copied..place.end]);
    Ok(bytes)
}

fn data(module: &Module<'_>, live: &Live) -> DataSection {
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
            let address = segment.address + (start - segment.place.start) as i32;
            section.active(0, &ConstExpr::i32_const(address), run);
        }
    }
    section
}
