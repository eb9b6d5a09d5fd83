//! Lays a core module's state open, so that `edge/js/snapshot.js` can put a used instance back as it was made.

use anyhow::Result;
use wasm_encoder::{Encode, ExportKind, Module, RawSection};
use wasmtime_environ::wasmparser::{FunctionBody, Operator, Parser, Payload, TypeRef, ValType};

/// The start of each name that is added.
const PREFIX: &str = "tolmach:state:";

/// The module, with each memory and variable of its own exported. There is none if it has state that JavaScript could
/// not put back, or a start function, which might take a random seed that no two calls may share.
pub fn expose(module: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut state = State::default();
    for payload in Parser::new(0).parse_all(module) {
        if !state.read(payload?)? {
            return Ok(None);
        }
    }
    state.export_from(module)
}

#[derive(Default)]
struct State {
    memories: u32,
    globals: u32,
    own: Vec<(ExportKind, u32)>,
}

impl State {
    /// Gives whether all that this section adds can be put back.
    fn read(&mut self, section: Payload) -> Result<bool> {
        match section {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let ty = import?.ty;
                    self.memories += u32::from(matches!(ty, TypeRef::Memory(_)));
                    self.globals += u32::from(matches!(ty, TypeRef::Global(_)));
                }
            }
            Payload::MemorySection(memories) => {
                self.own.extend((self.memories..).take(memories.count() as usize).map(|it| (ExportKind::Memory, it)));
            }
            Payload::GlobalSection(globals) => {
                for (index, global) in (self.globals..).zip(globals) {
                    let ty = global?.ty;
                    match ty.content_type {
                        _ if !ty.mutable => {}
                        ValType::V128 | ValType::Ref(_) => return Ok(false),
                        _ => self.own.push((ExportKind::Global, index)),
                    }
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    if export?.name.starts_with(PREFIX) {
                        return Ok(false);
                    }
                }
            }
            Payload::StartSection { .. } => return Ok(false),
            Payload::CodeSectionEntry(body) => return Ok(!changes_tables_or_segments(&body)?),
            _ => {}
        }
        Ok(true)
    }

    fn export_from(&self, module: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut written = Module::new();
        let mut is_exported = self.own.is_empty();
        for payload in Parser::new(0).parse_all(module) {
            let payload = payload?;
            let Some((id, range)) = payload.as_section() else { continue };
            if let Payload::ExportSection(exports) = payload {
                let mut section = Vec::new();
                (exports.count() as usize + self.own.len()).encode(&mut section);
                section.extend(&module[exports.original_position()..range.end]);
                for (number, (kind, index)) in self.own.iter().enumerate() {
                    format!("{PREFIX}{number}").as_str().encode(&mut section);
                    kind.encode(&mut section);
                    index.encode(&mut section);
                }
                written.section(&RawSection { id, data: &section });
                is_exported = true;
            } else {
                written.section(&RawSection { id, data: &module[range] });
            }
        }
        Ok(is_exported.then(|| written.finish()))
    }
}

fn changes_tables_or_segments(body: &FunctionBody) -> Result<bool> {
    use Operator::*;
    for operator in body.get_operators_reader()? {
        if let TableSet { .. }
        | TableGrow { .. }
        | TableFill { .. }
        | TableCopy { .. }
        | TableInit { .. }
        | ElemDrop { .. }
        | DataDrop { .. } = operator?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
