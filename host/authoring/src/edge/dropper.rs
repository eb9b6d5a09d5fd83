//! The module that drops a handle and then calls an adapter's destructor.
//!
//! The meter may make a destructor wait, and WebAssembly can't wait while JavaScript is on its stack.

use wasm_encoder::{
    BlockType, CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection, Module,
    TypeSection, ValType,
};

// Its types.
const GIVES: u32 = 0;
const TAKES: u32 = 1;

// Its functions.
const READ: u32 = 0;
const REMOVE: u32 = 1;
const DESTROY: u32 = 2;
const DROP: u32 = 3;

/// `read` gives a handle's representation, and `remove` whether the handle was its owner's.
pub fn module() -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function([ValType::I32], [ValType::I32]);
    types.ty().function([ValType::I32], []);
    let mut imports = ImportSection::new();
    for (name, ty) in [("read", GIVES), ("remove", GIVES), ("destroy", TAKES)] {
        imports.import("handle", name, EntityType::Function(ty));
    }

    let mut drop = Function::new([(1, ValType::I32)]);
    let mut code = drop.instructions();
    code.local_get(0).call(READ).local_set(1);
    code.local_get(0).call(REMOVE);
    code.if_(BlockType::Empty).local_get(1).call(DESTROY).end();
    code.end();

    let mut module = Module::new();
    module.section(&types).section(&imports).section(FunctionSection::new().function(TAKES));
    module.section(ExportSection::new().export("drop", ExportKind::Func, DROP));
    module.section(CodeSection::new().function(&drop));
    module.finish()
}
