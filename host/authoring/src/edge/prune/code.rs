//! The functions that are left, in an order that compresses about a tenth better than the linker's.

use std::{cmp::Reverse, collections::HashMap, ops::RangeInclusive};

use anyhow::Result;
use tolmach_core::Feature;
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, Encode, ExportKind, ExportSection, Function, FunctionSection,
    InstructionSink,
};
use wasmparser::{BinaryReader, ExternalKind, FunctionBody, Operator};

use super::{live::Live, module::Module};

/// So many functions can be named in one byte.
const SHORT_INDICES: usize = 128;
/// The opcodes of plain loads and stores, which an alignment and an offset follow.
const MEMORY_ACCESSES: RangeInclusive<u8> = 0x28..=0x3e;
/// An alignment from this on is followed by the index of a memory.
const OTHER_MEMORY: u8 = 0x40;

pub struct Code<'a> {
    module: &'a Module<'a>,
    absent: u64,
    /// Each function's type, and its body unless it is only to trap.
    functions: Vec<(u32, Option<&'a FunctionBody<'a>>)>,
    /// From each function's old index to its new one.
    indices: HashMap<u32, u32>,
}

impl<'a> Code<'a> {
    pub fn new(module: &'a Module<'a>, live: &Live, absent: u64) -> Result<Self> {
        let mut code = Self { module, absent, functions: Vec::new(), indices: HashMap::new() };
        let mut kept = Vec::new();
        for (&index, &uses) in live.functions.iter().filter(|(index, _)| !live.dead_ends.contains(index)) {
            let Some(body) = module.body(index) else { continue };
            // No function has a new index yet, so copies of a generic function look alike.
            kept.push((Reverse(uses), code.body(body)?, index));
        }
        kept.sort();
        let short = SHORT_INDICES.saturating_sub(module.imported_functions as usize).min(kept.len());
        kept[short..].sort_by(|(_, one, _), (_, other, _)| one.cmp(other));
        let kept: HashMap<_, _> =
            kept.into_iter().zip(module.imported_functions..).map(|(it, new)| (it.2, new)).collect();
        code.functions.resize(kept.len(), (0, None));

        // The dead functions of one type share one trap, for the exports, calls and elements that still name them.
        let mut traps = HashMap::new();
        for ((old, body), &ty) in (module.imported_functions..).zip(&module.bodies).zip(&module.types) {
            let new = match kept.get(&old) {
                Some(&new) => {
                    code.functions[(new - module.imported_functions) as usize] = (ty, Some(body));
                    new
                }
                None => *traps.entry(ty).or_insert_with(|| {
                    code.functions.push((ty, None));
                    module.imported_functions + code.functions.len() as u32 - 1
                }),
            };
            code.indices.insert(old, new);
        }
        Ok(code)
    }

    /// Imports keep theirs.
    pub fn index(&self, old: u32) -> u32 {
        self.indices.get(&old).copied().unwrap_or(old.min(self.module.imported_functions))
    }

    pub fn types(&self) -> FunctionSection {
        let mut section = FunctionSection::new();
        for (ty, _) in &self.functions {
            section.function(*ty);
        }
        section
    }

    pub fn exports(&self) -> ExportSection {
        let mut section = ExportSection::new();
        for export in &self.module.exports {
            let (kind, index) = match export.kind {
                ExternalKind::Func | ExternalKind::FuncExact => (ExportKind::Func, self.index(export.index)),
                ExternalKind::Table => (ExportKind::Table, export.index),
                ExternalKind::Memory => (ExportKind::Memory, export.index),
                ExternalKind::Global => (ExportKind::Global, export.index),
                ExternalKind::Tag => (ExportKind::Tag, export.index),
            };
            section.export(export.name, kind, index);
        }
        section
    }

    pub fn elements(&self) -> ElementSection {
        let mut section = ElementSection::new();
        for (start, functions) in &self.module.table {
            let functions = functions.iter().map(|function| self.index(*function)).collect();
            section.active(None, &ConstExpr::i32_const(*start), Elements::Functions(functions));
        }
        section
    }

    pub fn bodies(&self) -> Result<CodeSection> {
        let mut trap = Function::new([]);
        trap.instructions().unreachable().end();
        let mut section = CodeSection::new();
        for (_, body) in &self.functions {
            match body {
                Some(body) => section.raw(&self.body(body)?),
                None => section.function(&trap),
            };
        }
        Ok(section)
    }

    /// Each number is written afresh, since the linker leaves five bytes for any that it fills in.
    fn body(&self, body: &FunctionBody<'_>) -> Result<Vec<u8>> {
        let mut operators = body.get_operators_reader()?;
        let mut bytes = self.module.bytes[body.range().start..operators.original_position()].to_vec();
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            let written = &self.module.bytes[start..operators.original_position()];
            let mut sink = InstructionSink::new(&mut bytes);
            match operator {
                Operator::Call { function_index } => sink.call(self.index(function_index)),
                Operator::ReturnCall { function_index } => sink.return_call(self.index(function_index)),
                Operator::CallIndirect { type_index, table_index } => sink.call_indirect(table_index, type_index),
                Operator::GlobalGet { global_index } => sink.global_get(global_index),
                Operator::GlobalSet { global_index } => sink.global_set(global_index),
                Operator::I32Const { value } => sink.i32_const(value),
                Operator::I64Const { value } if value.cast_unsigned() == Feature::ABSENT_MARK => {
                    sink.i64_const(value + self.absent.cast_signed())
                }
                _ => {
                    copy(written, &mut bytes)?;
                    continue;
                }
            };
        }
        Ok(bytes)
    }
}

fn copy(operator: &[u8], bytes: &mut Vec<u8>) -> Result<()> {
    match operator {
        [opcode, alignment, offset @ ..] if MEMORY_ACCESSES.contains(opcode) && *alignment < OTHER_MEMORY => {
            bytes.extend([opcode, alignment]);
            BinaryReader::new(offset, 0).read_var_u64()?.encode(bytes);
        }
        _ => bytes.extend(operator),
    }
    Ok(())
}
