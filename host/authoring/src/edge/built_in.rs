//! A build's plan as a component, whose one function gives it.

use anyhow::Result;
use wasm_encoder::{
    CanonicalOption, CodeSection, ComponentBuilder, ComponentExportKind, ComponentValType, ConstExpr, DataSection,
    ExportKind, ExportSection, Function, FunctionSection, MemorySection, MemoryType, Module, PrimitiveValType,
    TypeSection, ValType,
};

pub fn component(plan: &str) -> Result<Vec<u8>> {
    let mut component = ComponentBuilder::default();
    let module = component.core_module(None, &module(plan)?);
    let instance = component.core_instantiate(None, module, []);
    let memory = component.core_alias_export(None, instance, "memory", ExportKind::Memory);
    let function = component.core_alias_export(None, instance, "text", ExportKind::Func);
    let (ty, mut signature) = component.type_function(None);
    signature.params::<_, ComponentValType>([]).result(Some(PrimitiveValType::String.into()));
    let function = component.lift_func(None, function, ty, [CanonicalOption::Memory(memory)]);
    component.export("built-in-plan", ComponentExportKind::Func, function, None);
    Ok(component.finish())
}

/// A module whose function points to the place and length of a text, as the canonical ABI returns a string.
fn module(text: &str) -> Result<Module> {
    let bytes = [&8_u32.to_le_bytes(), &u32::try_from(text.len())?.to_le_bytes(), text.as_bytes()].concat();
    let pages = (bytes.len() as u64).div_ceil(1 << 16);
    let memory =
        MemoryType { minimum: pages, maximum: Some(pages), memory64: false, shared: false, page_size_log2: None };
    let mut types = TypeSection::new();
    let mut function = Function::new([]);
    types.ty().function([], [ValType::I32]);
    function.instructions().i32_const(0).end();
    let mut module = Module::new();
    module
        .section(&types)
        .section(FunctionSection::new().function(0))
        .section(MemorySection::new().memory(memory))
        .section(ExportSection::new().export("memory", ExportKind::Memory, 0).export("text", ExportKind::Func, 0))
        .section(CodeSection::new().function(&function))
        .section(DataSection::new().active(0, &ConstExpr::i32_const(0), bytes));
    Ok(module)
}
