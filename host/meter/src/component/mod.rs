//! Gives each component a ledger, and each instantiation the way to it.

mod prelude;
mod survey;

use std::convert::Infallible;

use prelude::{GUARD_INSTANCE, LEDGER_INSTANCE, Shift};
pub use survey::{Footprint, Roles, Survey};
use wasm_encoder::{
    Component, ComponentExportKind, ComponentInstanceSection, InstanceSection, ModuleArg, ModuleSection,
    NestedComponentSection,
    reencode::{Error, Reencode, ReencodeComponent, component_utils},
};
use wasmparser::{ComponentInstance, CustomSectionReader, Instance, Parser};

use crate::{INTERFACE, ledger, module};

pub fn rewrite(whole: &[u8], survey: &Survey, terms: ledger::Terms) -> Result<Vec<u8>, Error> {
    let mut rewriter = Rewriter { survey, terms, scopes: Vec::new() };
    Ok(rewriter.component(Parser::new(0), whole, whole)?.finish())
}

struct Rewriter<'a> {
    survey: &'a Survey<'a>,
    terms: ledger::Terms,
    /// The components and type declarations around what is being rewritten, innermost last, with their preludes.
    scopes: Vec<Option<Shift>>,
}

impl Rewriter<'_> {
    fn component(&mut self, parser: Parser, bytes: &[u8], whole: &[u8]) -> Result<Component, Error> {
        let mut component = Component::new();
        let needs_prelude = self.scopes.is_empty() || self.survey.running.contains(&parser.offset());
        self.scopes.push(needs_prelude.then(|| prelude::write(&mut component, self.terms)));
        component_utils::parse_component(self, &mut component, parser, bytes, whole)?;
        self.scopes.pop();
        Ok(component)
    }

    fn prelude(&self, scopes_out: u32) -> Option<Shift> {
        self.scopes.iter().rev().nth(scopes_out as usize).copied().flatten()
    }

    fn shift(&self, scopes_out: u32) -> Shift {
        self.prelude(scopes_out).unwrap_or_default()
    }
}

impl Reencode for Rewriter<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(index + self.shift(0).core_functions)
    }
}

impl ReencodeComponent for Rewriter<'_> {
    fn push_depth(&mut self) {
        self.scopes.push(None);
    }

    fn pop_depth(&mut self) {
        self.scopes.pop();
    }

    fn component_type_index(&mut self, index: u32) -> u32 {
        self.outer_component_type_index(0, index)
    }

    fn outer_component_type_index(&mut self, count: u32, index: u32) -> u32 {
        index + self.shift(count).types
    }

    fn module_index(&mut self, index: u32) -> u32 {
        self.outer_module_index(0, index)
    }

    fn outer_module_index(&mut self, count: u32, index: u32) -> u32 {
        index + self.shift(count).modules
    }

    fn component_instance_index(&mut self, index: u32) -> u32 {
        index + self.shift(0).instances
    }

    fn component_func_index(&mut self, index: u32) -> u32 {
        index + self.shift(0).functions
    }

    fn instance_index(&mut self, index: u32) -> u32 {
        index + self.shift(0).core_instances
    }

    fn parse_component_submodule(&mut self, parent: &mut Component, parser: Parser, bytes: &[u8]) -> Result<(), Error> {
        let module = module::rewrite(parser, bytes, &self.survey.roles, self.terms.traps)?;
        parent.section(&ModuleSection(&module));
        Ok(())
    }

    fn parse_component_subcomponent(
        &mut self,
        parent: &mut Component,
        parser: Parser,
        bytes: &[u8],
        whole: &[u8],
    ) -> Result<(), Error> {
        parent.section(&NestedComponentSection(&self.component(parser, bytes, whole)?));
        Ok(())
    }

    fn parse_instance(&mut self, section: &mut InstanceSection, instance: Instance) -> Result<(), Error> {
        let Instance::Instantiate { module_index, args } = instance else {
            return component_utils::parse_instance(self, section, instance);
        };
        let mut arguments: Vec<_> =
            args.iter().map(|given| (given.name, ModuleArg::Instance(self.instance_index(given.index)))).collect();
        arguments.push((ledger::NAME, ModuleArg::Instance(LEDGER_INSTANCE)));
        section.instantiate(self.module_index(module_index), arguments);
        Ok(())
    }

    fn parse_component_instance(
        &mut self,
        section: &mut ComponentInstanceSection,
        instance: ComponentInstance,
    ) -> Result<(), Error> {
        let (ComponentInstance::Instantiate { component_index, args }, Some(_)) = (&instance, self.prelude(0)) else {
            return component_utils::parse_component_instance(self, section, instance);
        };
        // A component that runs no code doesn't import it, which is allowed.
        let mut arguments = vec![(INTERFACE, ComponentExportKind::Instance, GUARD_INSTANCE)];
        for given in args {
            arguments.push((given.name, given.kind.into(), self.component_external_index(given.kind, given.index)));
        }
        section.instantiate(*component_index, arguments);
        Ok(())
    }

    fn parse_component_custom_section(&mut self, _: &mut Component, _: CustomSectionReader) -> Result<(), Error> {
        Ok(())
    }
}
