//! Takes out of a component what a build doesn't need, with no compiler.
//!
//! It collects garbage as the linker did, but with two kinds of dead end: the [entries](tolmach_core::Feature) of
//! absent features, and an adapter's exports for absent jobs. A module that was linked with `--emit-relocs` says what
//! each function and each piece of data refers to, so there the dead vtables go too, and the functions that only they
//! name. In any other, all data and all of the table stay.
//!
//! - `module` reads a module.
//! - `live` finds what can still be reached.
//! - `code` and `data` write that. No data and no entry of the table moves.

mod code;
mod data;
mod live;
mod module;
#[cfg(test)]
mod tests;

use anyhow::Result;
use tolmach_core::Feature;
use wasm_encoder::{Component, ComponentSectionId, DataCountSection, RawSection, SectionId, StartSection};
use wasmparser::BinaryReader;

use self::{code::Code, live::Live, module::Module};

/// Of a module or a component: the magic number and the version.
const HEADER_BYTES: usize = 8;

/// The same component with only these features. A module of a shape that linkers don't write stays as it is.
pub fn prune(component: &[u8], features: &[Feature]) -> Result<Vec<u8>> {
    let kept = features.iter().fold(0, |bits, feature| bits | feature.bit());
    let absent = !kept & u64::from(u32::MAX);
    let mut pruned = Component::new();
    for (id, data) in sections(component)? {
        let module = (id == ComponentSectionId::CoreModule as u8).then(|| Module::read(data)).and_then(Result::ok);
        let written = module.map(|module| write(&module, absent)).transpose()?;
        pruned.section(&RawSection { id, data: written.as_deref().unwrap_or(data) });
    }
    Ok(pruned.finish())
}

fn write(module: &Module<'_>, absent: u64) -> Result<Vec<u8>> {
    let live = Live::find(module, absent)?;
    let code = Code::new(module, &live, absent)?;
    let data = module.has_relocations().then(|| data::section(module, &live));
    let mut written = wasm_encoder::Module::new();
    for (id, contents) in sections(module.bytes)? {
        let is = |section: SectionId| id == section as u8;
        match (&data, module.start) {
            _ if is(SectionId::Custom) => continue,
            _ if is(SectionId::Function) => written.section(&code.types()),
            _ if is(SectionId::Export) => written.section(&code.exports()),
            _ if is(SectionId::Element) => written.section(&code.elements()),
            _ if is(SectionId::Code) => written.section(&code.bodies()?),
            (_, Some(start)) if is(SectionId::Start) => {
                written.section(&StartSection { function_index: code.index(start) })
            }
            (Some(data), _) if is(SectionId::Data) => written.section(data),
            (Some(data), _) if is(SectionId::DataCount) => written.section(&DataCountSection { count: data.len() }),
            _ => written.section(&RawSection { id, data: contents }),
        };
    }
    Ok(written.finish())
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
