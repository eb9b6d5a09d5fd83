//! A linked module, with what its linker knew of it.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use wasmparser::{
    ConstExpr, DataKind, DefinedDataSymbol, Element, ElementItems, ElementKind, Export, FunctionBody, KnownCustom,
    Linking, Operator, Parser, Payload, RelocationEntry, SymbolInfo, TableInit, TypeRef, ValType,
};

/// Every place is an offset in `bytes`.
#[derive(Default)]
pub struct Module<'a> {
    pub bytes: &'a [u8],
    /// The index of the first function that has a body.
    pub imported_functions: u32,
    /// Of those that have a body.
    pub types: Vec<u32>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    /// Each run of functions in the table, and where it starts.
    pub table: Vec<(i32, Vec<u32>)>,
    pub segments: Vec<Segment>,
    pub symbols: Vec<SymbolInfo<'a>>,
    /// In the order of their places.
    relocations: Vec<RelocationEntry>,
}

pub struct Segment {
    pub address: i32,
    pub place: Range<usize>,
}

impl<'a> Module<'a> {
    /// It fails if a function is named in any way that is not kept track of here.
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self { bytes, ..Self::default() };
        let mut section_starts = Vec::new();
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            section_starts.extend(payload.as_section().map(|(_, place)| place.start));
            module.add(payload, &section_starts)?;
        }
        module.relocations.sort_by_key(|relocation| relocation.offset);
        Ok(module)
    }

    fn add(&mut self, payload: Payload<'a>, section_starts: &[usize]) -> Result<()> {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    self.imported_functions += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::FunctionSection(types) => self.types = types.into_iter().collect::<Result<_, _>>()?,
            Payload::TableSection(tables) => {
                for table in tables {
                    ensure!(matches!(table?.init, TableInit::RefNull), "a table starts full");
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    ensure!(!matches!(global?.ty.content_type, ValType::Ref(_)), "a global is a reference");
                }
            }
            Payload::ExportSection(exports) => self.exports = exports.into_iter().collect::<Result<_, _>>()?,
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(elements) => elements.into_iter().try_for_each(|it| self.add_elements(it?))?,
            Payload::CodeSectionEntry(body) => {
                for operator in body.get_operators_reader()? {
                    ensure!(!matches!(operator?, Operator::RefFunc { .. }), "a function is made a reference");
                }
                self.bodies.push(body);
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { memory_index: 0, offset_expr } = segment.kind else { bail!("passive data") };
                    let place = segment.range.end - segment.data.len()..segment.range.end;
                    self.segments.push(Segment { address: constant(&offset_expr)?, place });
                }
            }
            Payload::CustomSection(section) => self.add_custom(section.as_known(), section_starts)?,
            _ => {}
        }
        Ok(())
    }

    fn add_elements(&mut self, elements: Element<'_>) -> Result<()> {
        let (ElementKind::Active { table_index: None | Some(0), offset_expr }, ElementItems::Functions(functions)) =
            (elements.kind, elements.items)
        else {
            bail!("the elements are not functions of the first table")
        };
        self.table.push((constant(&offset_expr)?, functions.into_iter().collect::<Result<_, _>>()?));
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
                    let offset = relocation.offset.saturating_add(u32::try_from(*start)?);
                    self.relocations.push(RelocationEntry { offset, ..relocation });
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Absent for an import.
    pub fn body(&self, function: u32) -> Option<&FunctionBody<'a>> {
        self.bodies.get(function.checked_sub(self.imported_functions)? as usize)
    }

    pub fn has_relocations(&self) -> bool {
        !self.relocations.is_empty()
    }

    pub fn relocations_in(&self, place: &Range<usize>) -> &[RelocationEntry] {
        let first_from = |offset| self.relocations.partition_point(|relocation| (relocation.offset as usize) < offset);
        &self.relocations[first_from(place.start)..first_from(place.end)]
    }

    /// Absent for data that starts as zeros, which has no segment.
    pub fn place_of(&self, data: &DefinedDataSymbol) -> Option<Range<usize>> {
        let segment = &self.segments.get(data.index as usize)?.place;
        let start = segment.start + data.offset as usize;
        Some(start..start + data.size as usize).filter(|place| place.end <= segment.end)
    }
}

fn constant(expression: &ConstExpr<'_>) -> Result<i32> {
    let operators: Vec<_> = expression.get_operators_reader().into_iter().collect::<Result<_, _>>()?;
    let [Operator::I32Const { value }, Operator::End] = operators[..] else { bail!("an offset is not a constant") };
    Ok(value)
}
