//! What can be reached without entering an absent feature.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use anyhow::{Context, Result};
use tolmach_core::Feature;
use wasmparser::{ExternalKind, FunctionBody, Operator, RelocationType, SymbolInfo};

use super::module::Module;

#[derive(Default)]
pub struct Live {
    /// Each function that has a body and is referred to, and how often.
    pub functions: BTreeMap<u32, u32>,
    /// Those of them that enter an absent feature.
    pub dead_ends: HashSet<u32>,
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
        let exports =
            module.exports.iter().filter(|it| it.kind == ExternalKind::Func && !is_absent_job(it.name, absent));
        let table = module.table.iter().flat_map(|(_, functions)| functions).filter(|_| !module.has_relocations());
        let roots = exports.map(|export| export.index).chain(module.start).chain(table.copied());
        let mut reached: Vec<_> = roots.map(Item::Function).collect();
        let mut live = Self::default();
        while let Some(item) = reached.pop() {
            let place = match item {
                Item::Function(index) => {
                    let Some(body) = module.body(index).filter(|_| live.count(index) == 1) else { continue };
                    let Some(called) = calls(body, absent)? else {
                        live.dead_ends.insert(index);
                        continue;
                    };
                    reached.extend(called);
                    body.range()
                }
                Item::Data(place) if live.data.insert(place.clone()) => place,
                Item::Data(_) => continue,
            };
            // A type's relocation has no symbol, and calls have been followed.
            let has_address = |ty| !matches!(ty, RelocationType::TypeIndexLeb | RelocationType::FunctionIndexLeb);
            for relocation in module.relocations_in(&place).iter().filter(|relocation| has_address(relocation.ty)) {
                match module.symbols.get(relocation.index as usize).context("no such symbol")? {
                    SymbolInfo::Func { index, .. } => reached.push(Item::Function(*index)),
                    SymbolInfo::Data { symbol: Some(data), .. } => {
                        reached.extend(module.place_of(data).map(Item::Data))
                    }
                    _ => {}
                }
            }
        }
        Ok(live)
    }

    fn count(&mut self, function: u32) -> u32 {
        let count = self.functions.entry(function).or_default();
        *count += 1;
        *count
    }
}

/// An export has the name of its interface, such as `cabi_post_tolmach:adapter/speech@0.1.0#speak`.
fn is_absent_job(export: &str, absent: u64) -> bool {
    let interface = export.split_once("tolmach:adapter/").and_then(|(_, rest)| rest.split_once('@'));
    let job = interface.and_then(|(name, _)| Feature::JOBS.into_iter().find(|job| job.as_str() == name));
    job.is_some_and(|job| job.bit() & absent != 0)
}

/// What a function calls, unless it enters an absent feature.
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
