//! What must be known of a valid component before any of it is rewritten.

use std::collections::{HashMap, HashSet};

use wasmparser::{
    CanonicalFunction, CanonicalOption, ComponentAlias, ComponentExternalKind, ComponentInstance,
    ComponentOuterAliasKind, ComponentTypeRef, ExternalKind, Instance, Parser, Payload,
};

use crate::{MeterError, PAGE_BYTES, STOPPED, TABLE_ELEMENT_BYTES, ledger};

/// Rewriting recurses into inner components. Toolchains nest them two or three deep.
const MAX_NESTING: usize = 32;

/// Its type would have to change wherever it goes, and where it is instantiated could not be counted.
const PASSES_CODE: MeterError = MeterError::Unsupported("it imports, exports or passes on a module or a component");
const USES_OUR_NAME: MeterError = MeterError::Unsupported("it uses a name that is kept for the meter");

/// What one instance of a module or component takes.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    /// The first size of its memories and tables.
    pub bytes: u64,
    /// How many of its component instances run core modules of their own.
    pub ledgers: u64,
}

impl Footprint {
    fn add(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.ledgers = self.ledgers.saturating_add(other.ledgers);
    }
}

/// The names under which special functions pass between core instances.
///
/// They hold for every module of the file. A function that merely shares such a name is only held more strictly.
#[derive(Default)]
pub struct Roles<'a> {
    /// Exports that are `realloc` or `post-return` functions.
    pub sealed: HashSet<&'a str>,
    /// Imports that leave the component.
    pub lowered: HashSet<&'a str>,
    /// Imports that make a handle, which the runtime keeps outside any memory.
    pub handle_makers: HashSet<&'a str>,
}

#[derive(Default)]
pub struct Survey<'a> {
    pub whole: Footprint,
    pub roles: Roles<'a>,
    /// Where the inner components start that run any code. The others only rename exports.
    pub running: HashSet<u64>,
}

/// Where a component's core function comes from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Exported(&'a str),
    Lowered,
    HandleMaker,
    OtherBuiltIn,
}

/// A module or component that is being read, with those of its index spaces that matter here.
#[derive(Default)]
struct Scope<'a> {
    is_module: bool,
    start: u64,
    footprint: Footprint,
    runs_modules: bool,
    modules: Vec<Footprint>,
    components: Vec<Footprint>,
    functions: Vec<Origin<'a>>,
    /// For each core instance that is a bundle of other items, its functions.
    bundles: Vec<HashMap<&'a str, Origin<'a>>>,
}

impl<'a> Survey<'a> {
    pub fn of(component: &'a [u8]) -> Result<Self, MeterError> {
        let mut survey = Self::default();
        let mut outer = Vec::<Scope>::new();
        let mut scope = Scope::default();
        for payload in Parser::new(0).parse_all(component) {
            let inner = match payload? {
                Payload::ModuleSection { .. } => Scope { is_module: true, ..Scope::default() },
                Payload::ComponentSection { parser, .. } => Scope { start: parser.offset(), ..Scope::default() },
                Payload::End(_) => {
                    scope = survey.close(scope, outer.pop());
                    continue;
                }
                section => {
                    scope.read(section, &outer, &mut survey.roles)?;
                    continue;
                }
            };
            outer.push(std::mem::replace(&mut scope, inner));
            if outer.len() > MAX_NESTING {
                return Err(MeterError::Unsupported("its components are nested too deeply"));
            }
        }
        Ok(survey)
    }

    /// Adds a definition that has been read to the one around it, and gives that.
    fn close(&mut self, closed: Scope<'a>, parent: Option<Scope<'a>>) -> Scope<'a> {
        let mut footprint = closed.footprint;
        footprint.add(Footprint { bytes: 0, ledgers: closed.runs_modules.into() });
        if footprint.ledgers > 0 {
            self.running.insert(closed.start);
        }
        let Some(mut parent) = parent else {
            self.whole = footprint;
            return Scope::default();
        };
        let definitions = if closed.is_module { &mut parent.modules } else { &mut parent.components };
        definitions.push(footprint);
        parent
    }
}

impl<'a> Scope<'a> {
    fn read(&mut self, section: Payload<'a>, outer: &[Self], roles: &mut Roles<'a>) -> Result<(), MeterError> {
        match section {
            Payload::MemorySection(memories) => {
                each(memories, |memory| self.hold(memory.initial.saturating_mul(PAGE_BYTES)))
            }
            Payload::TableSection(tables) => {
                each(tables, |table| self.hold(table.ty.initial.saturating_mul(TABLE_ELEMENT_BYTES)))
            }
            Payload::ExportSection(exports) => {
                each(exports, |export| if export.name == STOPPED { Err(USES_OUR_NAME) } else { Ok(()) })
            }
            Payload::InstanceSection(instances) => each(instances, |instance| self.core_instance(instance, roles)),
            Payload::ComponentInstanceSection(instances) => each(instances, |instance| self.instance(instance)),
            Payload::ComponentAliasSection(aliases) => each(aliases, |alias| self.alias(alias, outer)),
            Payload::ComponentCanonicalSection(functions) => {
                each(functions, |function| self.canonical(function, roles))
            }
            Payload::ComponentExportSection(exports) => each(exports, |export| refuse_code(export.kind)),
            Payload::ComponentImportSection(imports) => each(imports, |import| match import.ty {
                ComponentTypeRef::Module(_) | ComponentTypeRef::Component(_) => Err(PASSES_CODE),
                _ if import.name.name.starts_with("tolmach:edge/") => Err(USES_OUR_NAME),
                _ => Ok(()),
            }),
            _ => Ok(()),
        }
    }

    fn hold(&mut self, bytes: u64) -> Result<(), MeterError> {
        self.footprint.add(Footprint { bytes, ledgers: 0 });
        Ok(())
    }

    fn core_instance(&mut self, instance: Instance<'a>, roles: &mut Roles<'a>) -> Result<(), MeterError> {
        let mut bundle = HashMap::new();
        match instance {
            Instance::Instantiate { module_index, args } => {
                // A module that imports this name is either given it here, or never instantiated.
                if args.iter().any(|argument| argument.name == ledger::NAME) {
                    return Err(USES_OUR_NAME);
                }
                self.runs_modules = true;
                self.footprint.add(self.modules[module_index as usize]);
            }
            Instance::FromExports(exports) => {
                for export in exports.iter().filter(|export| export.kind == ExternalKind::Func) {
                    let origin = self.functions[export.index as usize];
                    match origin {
                        Origin::Lowered => roles.lowered.insert(export.name),
                        Origin::HandleMaker => roles.handle_makers.insert(export.name),
                        Origin::Exported(_) | Origin::OtherBuiltIn => false,
                    };
                    bundle.insert(export.name, origin);
                }
            }
        }
        self.bundles.push(bundle);
        Ok(())
    }

    fn instance(&mut self, instance: ComponentInstance) -> Result<(), MeterError> {
        match instance {
            ComponentInstance::Instantiate { component_index, args } => {
                self.footprint.add(self.components[component_index as usize]);
                args.iter().try_for_each(|argument| refuse_code(argument.kind))
            }
            ComponentInstance::FromExports(exports) => exports.iter().try_for_each(|export| refuse_code(export.kind)),
        }
    }

    fn alias(&mut self, alias: ComponentAlias<'a>, outer: &[Self]) -> Result<(), MeterError> {
        match alias {
            ComponentAlias::InstanceExport { kind, .. } => refuse_code(kind)?,
            ComponentAlias::CoreInstanceExport { kind: ExternalKind::Func, instance_index, name } => {
                let bundled = self.bundles[instance_index as usize].get(name).copied();
                self.functions.push(bundled.unwrap_or(Origin::Exported(name)));
            }
            ComponentAlias::CoreInstanceExport { .. } => {}
            ComponentAlias::Outer { kind, count, index } => {
                let source = outer.get(outer.len() - count as usize).unwrap_or(self);
                match kind {
                    ComponentOuterAliasKind::CoreModule => self.modules.push(source.modules[index as usize]),
                    ComponentOuterAliasKind::Component => self.components.push(source.components[index as usize]),
                    ComponentOuterAliasKind::CoreType | ComponentOuterAliasKind::Type => {}
                }
            }
        }
        Ok(())
    }

    fn canonical(&mut self, function: CanonicalFunction, roles: &mut Roles<'a>) -> Result<(), MeterError> {
        if let CanonicalFunction::Lift { options, .. } | CanonicalFunction::Lower { options, .. } = &function {
            for option in options {
                if let CanonicalOption::Realloc(index) | CanonicalOption::PostReturn(index) = option {
                    roles.sealed.insert(self.export_name(*index)?);
                }
            }
        }
        match function {
            CanonicalFunction::Lift { core_func_index, .. } => drop(self.export_name(core_func_index)?),
            CanonicalFunction::Lower { .. } => self.functions.push(Origin::Lowered),
            CanonicalFunction::ResourceNew { .. } => self.functions.push(Origin::HandleMaker),
            _ => self.functions.push(Origin::OtherBuiltIn),
        }
        Ok(())
    }

    /// A built-in function that the runtime called directly would pass no module, and so no meter.
    fn export_name(&self, function: u32) -> Result<&'a str, MeterError> {
        match self.functions[function as usize] {
            Origin::Exported(name) => Ok(name),
            _ => Err(MeterError::Unsupported("it lifts a function that no module of its own exports")),
        }
    }
}

fn each<T>(
    items: impl IntoIterator<Item = wasmparser::Result<T>>,
    mut read: impl FnMut(T) -> Result<(), MeterError>,
) -> Result<(), MeterError> {
    items.into_iter().try_for_each(|item| read(item?))
}

fn refuse_code(kind: ComponentExternalKind) -> Result<(), MeterError> {
    match kind {
        ComponentExternalKind::Module | ComponentExternalKind::Component => Err(PASSES_CODE),
        _ => Ok(()),
    }
}
