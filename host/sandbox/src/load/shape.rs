//! What can be told about a component in one pass, before compiling it.

use wasmparser::{ComponentInstance, Parser, Payload};

use super::LoadError;
use crate::engine::MAX_INSTANCES;

/// Several times the largest function of the JavaScript and Python runtimes, and their number.
const MAX_FUNCTION_BYTES: usize = 1 << 20;
const MAX_FUNCTIONS: usize = 200_000;
const MAX_LOCALS: u32 = 10_000;
/// Nested instances are expanded when compiling, so a few bytes could double the work again and again.
const MAX_EXPANSION: u64 = 4096;

/// Refuses what is no component or too costly, and tells at most how many component instances can hold handles.
pub fn check(bytes: &[u8]) -> Result<usize, LoadError> {
    if Parser::is_component(bytes) {
        return measure(bytes);
    }
    let native: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\x00"];
    Err(match bytes {
        _ if Parser::is_core_wasm(bytes) => LoadError::CoreModule,
        _ if native.iter().any(|magic| bytes.starts_with(magic)) => LoadError::NativeCode,
        [_, ..] if !bytes.contains(&0) && str::from_utf8(bytes).is_ok() => LoadError::Text,
        _ => LoadError::NotWasm,
    })
}

fn measure(bytes: &[u8]) -> Result<usize, LoadError> {
    let at_most = |count: u64, max: u64, what: &str| match count <= max {
        true => Ok(()),
        false => Err(LoadError::TooCostly(format!("it has more than {max} {what}"))),
    };
    let mut functions = 0;
    let mut modules = 0;
    let mut expansion = 1_u64;
    // Toolchains add inner components that only rename exports. Those define no function, so they hold no handle.
    let mut instances = 1_usize;
    let mut is_composed = false;
    // For each component that is being read, how many components it instantiates.
    let mut nested = Vec::<u64>::new();
    for payload in Parser::new(0).parse_all(bytes) {
        match payload.map_err(LoadError::invalid)? {
            Payload::Version { .. } => nested.push(0),
            Payload::ModuleSection { .. } | Payload::ComponentSection { .. } => {
                modules += 1;
                at_most(modules, MAX_INSTANCES.into(), "modules and inner components")?;
            }
            Payload::ComponentInstanceSection(section) => {
                for instance in section {
                    if let (ComponentInstance::Instantiate { .. }, Some(count)) =
                        (instance.map_err(LoadError::invalid)?, nested.last_mut())
                    {
                        *count += 1;
                    }
                }
            }
            Payload::ComponentCanonicalSection(_) => is_composed |= nested.len() > 1,
            Payload::End(_) => {
                let count = nested.pop().unwrap_or(0);
                expansion = expansion.saturating_mul(count.max(1));
                at_most(expansion, MAX_EXPANSION, "nested instances")?;
                instances = instances.saturating_mul(count as usize + 1);
            }
            Payload::CodeSectionEntry(body) => {
                functions += 1;
                at_most(functions, MAX_FUNCTIONS as u64, "functions")?;
                at_most(body.as_bytes().len() as u64, MAX_FUNCTION_BYTES as u64, "bytes in one function")?;
                let locals = body.get_locals_reader().map_err(LoadError::invalid)?.into_iter();
                let locals = locals.map(|group| group.map(|(count, _)| u64::from(count))).sum::<Result<u64, _>>();
                at_most(locals.map_err(LoadError::invalid)?, MAX_LOCALS.into(), "locals in one function")?;
            }
            _ => {}
        }
    }
    Ok(if is_composed { instances } else { 1 })
}
