//! What can be reached without entering an absent feature.

use std::{collections::HashSet, ops::Range};

use anyhow::{Context, Result};
use tolmach_core::Feature;
use wasmparser::{FunctionBody, Operator, RelocationType, SymbolInfo};

use super::module::Module;

#[derive(Default)]
pub struct Live {
    pub functions: HashSet<u32>,
    /// Places in the module. They may overlap, since the linker merges strings.
    pub data: HashSet<Range<usize>>,
}

enum Item {
    Function(u32),
    Data(Range<usize>),
}

impl Live {
    /// `absent` has the bits of the features that are left out.
    pub fn find(module: &Module<'_>, absent: u64) -> Result<Self> {
        let mut live = Self::default();
        let mut reached: Vec<_> = module.roots.iter().copied().map(Item::Function).collect();
        while let Some(item) = reached.pop() {
            let place = match item {
                Item::Function(index) if live.functions.contains(&index) => continue,
                Item::Function(index) => {
                    let Some(own) = index.checked_sub(module.imported_functions) else { continue };
                    let body = module.bodies.get(own as usize).context("no such function")?;
                    let Some(called) = calls(body, absent)? else { continue };
                    live.functions.insert(index);
                    reached.extend(called);
                    body.range()
                }
                Item::Data(place) if live.data.insert(place.clone()) => place,
                Item::Data(_) => continue,
            };
            // A type's relocation has the type's own index, and no symbol.
            for relocation in module.relocations_in(&place).iter().filter(|it| it.ty != RelocationType::TypeIndexLeb) {
                match module.symbols.get(relocation.index as usize).context("no such symbol")? {
                    SymbolInfo::Func { index, .. } => reached.push(Item::Function(*index)),
                    SymbolInfo::Data { symbol: Some(data), .. } => reached.extend(module.place_of(data).map(Item::Data)),
                    _ => {}
                }
            }
        }
        Ok(live)
    }
}

/// What a function calls, unless it enters an absent feature. The linker's own functions have no relocations to say so.
fn calls(body: &FunctionBody<'_>, absent: u64) -> Result<Option<Vec<Item>>> {
    let mut called = Vec::new();
    for operator in body.get_operators_reader()? {
        match operator? {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                called.push(Item::Function(function_index));
            }
            Operator::I64Const { value } => {
                let feature = value.cast_unsigned() ^ Feature::ENTRY_MARK;
                if feature.is_power_of_two() && feature & absent != 0 {
                    return Ok(None);
                }
            }
            _ => {}
        }
    }
    Ok(Some(called))
}
