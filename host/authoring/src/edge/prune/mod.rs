//! Takes out of a component the features that a build doesn't need, with no compiler.
//!
//! A module that was linked with `--emit-relocs` says what each function and each piece of data refers to. So the
//! linker's own collection of garbage can be done again, with the [entries](tolmach_core::Feature) of some features as
//! dead ends. Unlike a walk over the calls alone, it also finds the dead vtables, and the functions that only they name.
//!
//! - `module` reads such a module.
//! - `live` finds what can still be reached.
//! - `write` writes that. Nothing moves: dead functions become traps, and dead data is left out.

mod live;
mod module;
mod write;

use anyhow::Result;
use tolmach_core::Feature;
use wasm_encoder::{Component, ComponentSectionId, RawSection};
use wasmparser::BinaryReader;

use self::{live::Live, module::Module};

/// Of a module or a component: the magic number and the version.
const HEADER_BYTES: usize = 8;

/// The same component with only these features. Modules that have no relocations stay as they are.
pub fn prune(component: &[u8], features: &[Feature]) -> Result<Vec<u8>> {
    let kept = features.iter().fold(0, |bits, feature| bits | feature.bit());
    let absent = !kept & u64::from(u32::MAX);
    let mut pruned = Component::new();
    for (id, data) in sections(component)? {
        let module = if id == ComponentSectionId::CoreModule as u8 { Module::read(data)? } else { None };
        match module {
            Some(module) => {
                let data = &write::module(&module, &Live::find(&module, absent)?, absent)?;
                pruned.section(&RawSection { id, data })
            }
            None => pruned.section(&RawSection { id, data }),
        };
    }
    Ok(pruned.finish())
}

/// Each top-level section's id and contents.
fn sections(binary: &[u8]) -> Result<Vec<(u8, &[u8])>> {
    let mut reader = BinaryReader::new(binary, 0);
    reader.read_bytes(HEADER_BYTES)?;
    let mut sections = Vec::new();
    while !reader.eof() {
        let id = reader.read_u8()?;
        let size = reader.read_var_u32()?;
        sections.push((id, reader.read_bytes(size as usize)?));
    }
    Ok(sections)
}
