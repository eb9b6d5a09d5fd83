//! A linked module, with what its linker knew of it.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use wasmparser::{
    DataKind, DefinedDataSymbol, ExternalKind, FunctionBody, KnownCustom, Linking, Operator, Parser, Payload,
    RelocationEntry, SymbolInfo, TypeRef,
};

/// Every place is an offset in `bytes`.
#[derive(Default)]
pub struct Module<'a> {
    pub bytes: &'a [u8],
    /// The index of the first function that has a body.
    pub imported_functions: u32,
    pub bodies: Vec<FunctionBody<'a>>,
    pub segments: Vec<Segment>,
    /// The functions that are called from outside.
    pub roots: Vec<u32>,
    pub symbols: Vec<SymbolInfo<'a>>,
    /// In the order of their places.
    relocations: Vec<RelocationEntry>,
}

pub struct Segment {
    pub address: i32,
    pub place: Range<usize>,
}

impl<'a> Module<'a> {
    /// Absent if it has no relocations.
    pub fn read(bytes: &'a [u8]) -> Result<Option<Self>> {
        let mut module = Self { bytes, ..Self::default() };
        let mut section_starts = Vec::new();
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            section_starts.extend(payload.as_section().map(|(_, place)| place.start));
            module.add(payload, &section_starts)?;
        }
        module.relocations.sort_by_key(|relocation| relocation.offset);
        Ok((!module.relocations.is_empty()).then_some(module))
    }

    fn add(&mut self, payload: Payload<'a>, section_starts: &[usize]) -> Result<()> {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    self.imported_functions += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    self.roots.extend((export.kind == ExternalKind::Func).then_some(export.index));
                }
            }
            Payload::StartSection { func, .. } => self.roots.push(func),
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { offset_expr, .. } = segment.kind else { bail!("it has passive data") };
                    let Operator::I32Const { value } = offset_expr.get_operators_reader().read()? else {
                        bail!("its data has no fixed address")
                    };
                    let place = segment.range.end - segment.data.len()..segment.range.end;
                    self.segments.push(Segment { address: value, place });
                }
            }
            Payload::CustomSection(section) => self.add_custom(section.as_known(), section_starts)?,
            _ => {}
        }
        Ok(())
    }

    fn add_custom(&mut self, section: KnownCustom<'a>, section_starts: &[usize]) -> Result<()> {
        match section {
            KnownCustom::Linking(linking) => {
                for subsection in linking {
                    if let Linking::SymbolTable(symbols) = subsection? {
                        self.symbols = symbols.into_iter().collect::<Result<_, _>>()?;
                    }
                }
            }
            KnownCustom::Reloc(relocations) => {
                let start = section_starts.get(relocations.section_index() as usize).context("no such section")?;
                for relocation in relocations.entries() {
                    let relocation = relocation?;
                    let offset = relocation.offset + u32::try_from(*start)?;
                    self.relocations.push(RelocationEntry { offset, ..relocation });
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn relocations_in(&self, place: &Range<usize>) -> &[RelocationEntry] {
        let first_from = |offset| self.relocations.partition_point(|relocation| (relocation.offset as usize) < offset);
        &self.relocations[first_from(place.start)..first_from(place.end)]
    }

    /// Absent for data that starts as zeros, which has no segment.
    pub fn place_of(&self, data: &DefinedDataSymbol) -> Option<Range<usize>> {
        let start = self.segments.get(data.index as usize)?.place.start + data.offset as usize;
        Some(start..start + data.size as usize)
    }
}
