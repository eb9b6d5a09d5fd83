//! Rewrites one core module.

mod body;
mod charges;
mod helpers;
mod layout;

use helpers::Helper;
use layout::Layout;
use wasm_encoder::{
    BranchHints, CodeSection, DataCountSection, DataSection, ElementSection, Elements, EntityType, ExportKind,
    ExportSection, FunctionSection, GlobalSection, ImportSection, MemorySection, Module, StartSection, TableSection,
    TypeSection, ValType,
    reencode::{Error, Reencode},
};
use wasmparser::{Export, ExternalKind, FunctionBody, Parser, Payload};

use crate::{Traps, component::Roles, ledger};

pub fn rewrite(parser: Parser, bytes: &[u8], roles: &Roles, traps: Traps) -> Result<Module, Error> {
    let layout = Layout::of(parser.clone(), bytes, roles, traps)?;
    let mut sections = Sections::default();
    for payload in parser.parse_all(bytes) {
        sections.copy(payload?, &layout, roles)?;
    }
    sections.add_ours(&layout);
    Ok(sections.finish())
}

/// They are all kept open, since the module may lack one that is added to.
#[derive(Default)]
struct Sections {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    tables: TableSection,
    memories: MemorySection,
    globals: GlobalSection,
    exports: ExportSection,
    start: Option<StartSection>,
    elements: ElementSection,
    hints: BranchHints,
    code: CodeSection,
    data: DataSection,
}

impl Sections {
    fn copy(&mut self, payload: Payload, mut layout: &Layout, roles: &Roles) -> Result<(), Error> {
        match payload {
            Payload::TypeSection(section) => layout.parse_type_section(&mut self.types, section),
            Payload::ImportSection(section) => layout.parse_import_section(&mut self.imports, section),
            Payload::FunctionSection(section) => layout.parse_function_section(&mut self.functions, section),
            Payload::TableSection(section) => layout.parse_table_section(&mut self.tables, section),
            Payload::MemorySection(section) => layout.parse_memory_section(&mut self.memories, section),
            Payload::GlobalSection(section) => layout.parse_global_section(&mut self.globals, section),
            Payload::ElementSection(section) => layout.parse_element_section(&mut self.elements, section),
            Payload::DataSection(section) => layout.parse_data_section(&mut self.data, section),
            Payload::CodeSectionEntry(body) => self.copy_body(&body, layout),
            Payload::ExportSection(section) => {
                section.into_iter().try_for_each(|export| self.copy_export(export?, layout, roles))
            }
            Payload::StartSection { func, .. } => {
                self.start = Some(StartSection { function_index: layout.sealed_function(func) });
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn copy_export(&mut self, export: Export, mut layout: &Layout, roles: &Roles) -> Result<(), Error> {
        if export.kind == ExternalKind::Func && roles.sealed.contains(export.name) {
            self.exports.export(export.name, ExportKind::Func, layout.sealed_function(export.index));
            return Ok(());
        }
        layout.parse_export(&mut self.exports, export)
    }

    fn copy_body(&mut self, old: &FunctionBody, layout: &Layout) -> Result<(), Error> {
        let index = layout.imported_functions + self.code.len();
        let body = body::rewrite(layout, index, old, &mut self.types)?;
        if !body.hints.is_empty() {
            self.hints.function_hints(layout.function(index), body.hints);
        }
        self.code.function(&body.function);
        Ok(())
    }

    fn add_ours(&mut self, layout: &Layout) {
        for entry in layout.entries() {
            let ty = add_type(&mut self.types, entry.parameters(), &[]);
            self.imports.import(ledger::NAME, entry.name(), EntityType::Function(ty));
        }
        for helper in Helper::ALL {
            let (parameters, results) = helper.signature();
            self.functions.function(add_type(&mut self.types, parameters, results));
            self.code.function(&helper.body(layout));
        }
        for wrapper in &layout.wrappers {
            self.functions.function(layout.functions[wrapper.wrapped() as usize]);
            self.code.function(&wrapper.body(layout));
        }
        helpers::add_counters(&mut self.globals);

        // Being exported may have been what let `ref.func` name them.
        let unexported: Vec<_> = layout.sealed_functions().map(|function| layout.function(function)).collect();
        self.elements.declared(Elements::Functions(unexported.into()));
    }

    fn finish(self) -> Module {
        let mut module = Module::new();
        module.section(&self.types).section(&self.imports).section(&self.functions);
        module.section(&self.tables).section(&self.memories).section(&self.globals).section(&self.exports);
        if let Some(start) = &self.start {
            module.section(start);
        }
        module.section(&self.elements).section(&DataCountSection { count: self.data.len() });
        module.section(&self.hints).section(&self.code).section(&self.data);
        module
    }
}

fn add_type(types: &mut TypeSection, parameters: &[ValType], results: &[ValType]) -> u32 {
    types.ty().function(parameters.iter().copied(), results.iter().copied());
    types.len() - 1
}
