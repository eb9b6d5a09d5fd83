//! Where a module's own items go, and those that are added to it.
//!
//! Functions are in this order: its imports, the ledger's entries, its own, the helpers, the wrappers. Types and globals
//! are added at the end.

use std::{collections::BTreeMap, convert::Infallible};

use wasm_encoder::reencode::{Error, Reencode};
use wasmparser::{ExternalKind, FuncType, Parser, Payload, TypeRef};

use super::helpers::{Helper, Wrapper};
use crate::{Traps, component::Roles, ledger::Entry};

/// The globals that are added.
#[derive(Clone, Copy)]
pub enum Counter {
    /// What is left of the slice.
    Fuel,
    /// The bytes reserved for the `grow` that is under way.
    Growing,
    /// The bytes of stack that are left, by estimate.
    Stack,
}

pub struct Layout {
    pub traps: Traps,
    pub types: Vec<FuncType>,
    /// The type of each function that it had, imports first.
    pub functions: Vec<u32>,
    pub imported_functions: u32,
    globals: u32,
    pub wrappers: Vec<Wrapper>,
    /// The wrappers that stand in for imports, wherever those are named.
    stand_ins: BTreeMap<u32, u32>,
    /// The wrappers for sealed exports and the start function.
    sealed: BTreeMap<u32, u32>,
}

impl Layout {
    pub fn of(parser: Parser, bytes: &[u8], roles: &Roles, traps: Traps) -> Result<Self, Error> {
        let mut layout = Self {
            traps,
            types: Vec::new(),
            functions: Vec::new(),
            imported_functions: 0,
            globals: 0,
            wrappers: Vec::new(),
            stand_ins: BTreeMap::new(),
            sealed: BTreeMap::new(),
        };
        for payload in parser.parse_all(bytes) {
            match payload? {
                Payload::TypeSection(types) => {
                    layout.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import?;
                        layout.import(import.name, import.ty, roles);
                    }
                }
                Payload::FunctionSection(functions) => {
                    layout.functions.extend(functions.into_iter().collect::<Result<Vec<_>, _>>()?);
                }
                Payload::GlobalSection(globals) => layout.globals += globals.count(),
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        if export.kind == ExternalKind::Func && roles.sealed.contains(export.name) {
                            layout.seal(export.index);
                        }
                    }
                }
                Payload::StartSection { func, .. } => layout.seal(func),
                _ => {}
            }
        }
        Ok(layout)
    }

    fn import(&mut self, name: &str, ty: TypeRef, roles: &Roles) {
        match ty {
            TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                let function = self.imported_functions;
                let makes_handle = roles.handle_makers.contains(name);
                if makes_handle || roles.lowered.contains(name) {
                    self.stand_ins.insert(function, self.wrappers.len() as u32);
                    self.wrappers.push(Wrapper::CallOut { function, makes_handle });
                }
                self.functions.push(ty);
                self.imported_functions += 1;
            }
            TypeRef::Global(_) => self.globals += 1,
            TypeRef::Table(_) | TypeRef::Memory(_) | TypeRef::Tag(_) => {}
        }
    }

    fn seal(&mut self, function: u32) {
        self.sealed.entry(function).or_insert_with(|| {
            self.wrappers.push(Wrapper::Sealed { function });
            self.wrappers.len() as u32 - 1
        });
    }

    pub fn entries(&self) -> &'static [Entry] {
        Entry::all(self.traps)
    }

    pub fn entry(&self, entry: Entry) -> u32 {
        self.imported_functions + entry as u32
    }

    pub fn helper(&self, helper: Helper) -> u32 {
        self.first_helper() + helper as u32
    }

    pub fn counter(&self, counter: Counter) -> u32 {
        self.globals + counter as u32
    }

    /// What is called in place of a function that the module had.
    pub fn function(&self, old: u32) -> u32 {
        match self.stand_ins.get(&old) {
            Some(&place) => self.wrapper(place),
            None if old < self.imported_functions => old,
            None => old + self.entries().len() as u32,
        }
    }

    /// The same, for a function that runs sealed.
    pub fn sealed_function(&self, old: u32) -> u32 {
        self.wrapper(self.sealed[&old])
    }

    pub fn sealed_functions(&self) -> impl Iterator<Item = u32> {
        self.sealed.keys().copied()
    }

    pub fn signature(&self, old: u32) -> &FuncType {
        &self.types[self.functions[old as usize] as usize]
    }

    fn first_helper(&self) -> u32 {
        (self.functions.len() + self.entries().len()) as u32
    }

    fn wrapper(&self, place: u32) -> u32 {
        self.first_helper() + Helper::ALL.len() as u32 + place
    }
}

impl Reencode for &Layout {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, Error> {
        Ok(self.function(old))
    }
}
