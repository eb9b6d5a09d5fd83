//! What comes first in each component that runs code: the guard's interface, and a ledger that reports to it.

use wasm_encoder::{
    Alias, CanonicalFunctionSection, Component, ComponentAliasSection, ComponentExportKind, ComponentImportSection,
    ComponentTypeRef, ComponentTypeSection, ComponentValType, ExportKind, InstanceSection, InstanceType, ModuleArg,
    ModuleSection, PrimitiveValType, TypeBounds,
};

use crate::{INTERFACE, ledger};

/// How many items the prelude puts at the start of each index space.
#[derive(Clone, Copy, Default)]
pub struct Shift {
    pub types: u32,
    pub instances: u32,
    pub functions: u32,
    pub modules: u32,
    pub core_instances: u32,
    pub core_functions: u32,
}

/// The component instance that is the guard's interface.
pub const GUARD_INSTANCE: u32 = 0;
/// The core instance that is the ledger. The one before it holds the guard's functions.
pub const LEDGER_INSTANCE: u32 = 1;

const FUNCTIONS: [&str; 2] = ["report", "stop"];

pub fn write(component: &mut Component, terms: ledger::Terms) -> Shift {
    component.section(ComponentTypeSection::new().instance(&interface()));
    component.section(ComponentImportSection::new().import(INTERFACE, ComponentTypeRef::Instance(0)));

    let mut aliases = ComponentAliasSection::new();
    let mut lowered = CanonicalFunctionSection::new();
    for (index, name) in (0..).zip(FUNCTIONS) {
        aliases.alias(Alias::InstanceExport { instance: GUARD_INSTANCE, kind: ComponentExportKind::Func, name });
        lowered.lower(index, []);
    }
    component.section(&aliases).section(&lowered);

    let mut instances = InstanceSection::new();
    instances.export_items([(FUNCTIONS[0], ExportKind::Func, 0), (FUNCTIONS[1], ExportKind::Func, 1)]);
    instances.instantiate(0, [(ledger::GUARD, ModuleArg::Instance(0))]);
    component.section(&ModuleSection(&ledger::module(terms))).section(&instances);

    Shift { types: 1, instances: 1, functions: 2, modules: 1, core_instances: 2, core_functions: 2 }
}

/// The interface `meter` of `edge/wit/meter.wit`.
fn interface() -> InstanceType {
    use PrimitiveValType::{S64, U64};

    let mut interface = InstanceType::new();
    interface.ty().function().params([("fuel", U64), ("grown", S64), ("initial", U64)]).result(Some(U64.into()));
    interface.export("report", ComponentTypeRef::Func(0));
    interface.ty().defined_type().enum_type(["unreachable", "stack-overflow"]);
    interface.export("stop-reason", ComponentTypeRef::Type(TypeBounds::Eq(1)));
    interface.ty().function().params([("reason", ComponentValType::Type(2))]).result(None);
    interface.export("stop", ComponentTypeRef::Func(3));
    interface
}
