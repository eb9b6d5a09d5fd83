//! Takes a component apart into core modules, with the plan by which `edge/js/linker.js` puts them together.
//!
//! wasmtime's own front end does the work, and writes the modules that copy values between components. What is left
//! for JavaScript is the few intrinsics of [`Item`]. jco's general glue for the same took most of a call's time.

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use wasmtime_environ::{
    EntityIndex, ModuleTranslation, PrimaryMap, ScopeVec, StaticModuleIndex, Tunables,
    component::{
        CanonicalOptionsDataModel, ComponentTranslation, ComponentTypes, ComponentTypesBuilder, CoreDef, CoreExport,
        Export, ExportItem, FixedEncoding, GlobalInitializer, InstantiateModule, OptionsIndex, Resource,
        RuntimeMemoryIndex, Trampoline, Transcode, Translator, TypeResourceTable, TypeResourceTableIndex,
    },
    wasmparser::{Validator, WasmFeatures},
};

use super::{dropper, state};

/// Core modules, each once however many components have it.
#[derive(Default)]
pub struct Cores(pub Vec<Vec<u8>>);

/// How to instantiate one component.
#[derive(Serialize)]
pub struct Linkage {
    /// In order: a module's place in [`Cores`], and its imports.
    instances: Vec<(usize, Vec<Import>)>,
    /// Whether its modules export all their [`state`].
    can_reset: bool,
    /// The place of the [`dropper`] in [`Cores`].
    dropper: usize,
    /// The tables of handles that belong to the component that defines their resource.
    owners: Vec<u32>,
    /// The functions of its exported interfaces.
    exports: Vec<(String, Item, Options)>,
}

/// The module and name by which an item is imported.
type Import = (String, String, Item);

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Item {
    /// An export of an earlier instance.
    Export {
        instance: u32,
        name: String,
    },
    /// Whether a component may call out.
    Flag {
        component: u32,
    },
    /// A function of the runtime's, as `INTERFACE#NAME`.
    Import {
        name: String,
        options: Box<Options>,
    },
    CopyText {
        from: Box<Item>,
        to: Box<Item>,
    },
    NewHandle {
        table: u32,
    },
    ReadHandle {
        table: u32,
    },
    DropHandle {
        table: u32,
        component: u32,
        destructor: Option<Box<Item>>,
        may_wait: bool,
    },
    MoveHandle,
    LendHandle,
    /// The start or end of a call that has borrowed handles. `linker.js` checks each use of one instead.
    Scope,
    Trap,
}

#[derive(Serialize)]
struct Options {
    memory: Option<Item>,
    realloc: Option<Item>,
    post_return: Option<Item>,
}

impl Cores {
    /// Adds a component's modules.
    pub fn link(&mut self, component: &[u8]) -> Result<Linkage> {
        let mut tunables = Tunables::default_u32();
        tunables.concurrency_support = false;
        // With exceptions, the modules that wasmtime writes would need them of the runtime.
        let features = WasmFeatures::default() - WasmFeatures::EXCEPTIONS - WasmFeatures::CM_ASYNC;
        let mut validator = Validator::new_with_features(features);
        let mut types = ComponentTypesBuilder::new(&validator);
        let scope = ScopeVec::new();
        let translator = Translator::new(&tunables, &mut validator, &mut types, &scope);
        let (translation, modules) = translator.translate(component).map_err(|error| anyhow!("{error:#}"))?;
        let tables = types.num_resource_tables() as u32;
        let (types, _) = types.finish(&translation.component);
        let parts = Parts { translation, modules, types };

        let exposed = parts.instances().map(|(module, _)| state::expose(module.wasm));
        let exposed: Option<Vec<_>> = exposed.collect::<Result<_>>()?;
        let mut instances = Vec::new();
        for (place, (module, arguments)) in parts.instances().enumerate() {
            let code = exposed.as_ref().map_or(module.wasm, |exposed| &exposed[place]);
            let imports = module.module.imports().zip(arguments);
            let imports = imports.map(|((from, name, _), it)| Ok((from.into(), name.into(), parts.item(it)?)));
            instances.push((self.place_of(code), imports.collect::<Result<_>>()?));
        }
        let is_owner = |table: &u32| parts.is_owner(TypeResourceTableIndex::from_u32(*table));
        Ok(Linkage {
            instances,
            can_reset: exposed.is_some(),
            dropper: self.place_of(&dropper::module()),
            owners: (0..tables).filter(is_owner).collect(),
            exports: parts.exports()?,
        })
    }

    fn place_of(&mut self, module: &[u8]) -> usize {
        self.0.iter().position(|known| known == module).unwrap_or_else(|| {
            self.0.push(module.into());
            self.0.len() - 1
        })
    }
}

struct Parts<'a> {
    translation: ComponentTranslation,
    modules: PrimaryMap<StaticModuleIndex, ModuleTranslation<'a>>,
    types: ComponentTypes,
}

/// The first of a component's initializers that matches a pattern.
macro_rules! find {
    ($parts:expr, $pattern:pat $(if $guard:expr)? => $found:expr) => {
        $parts.translation.component.initializers.iter().find_map(|initializer| match initializer {
            $pattern $(if $guard)? => Some($found),
            _ => None,
        })
    };
}

impl<'a> Parts<'a> {
    /// A composed component imports no modules, so these are all.
    fn instances(&self) -> impl Iterator<Item = (&ModuleTranslation<'a>, &[CoreDef])> {
        self.translation.component.initializers.iter().filter_map(|initializer| match initializer {
            GlobalInitializer::InstantiateModule(InstantiateModule::Static(module, arguments), _) => {
                Some((&self.modules[*module], &**arguments))
            }
            _ => None,
        })
    }

    fn exports(&self) -> Result<Vec<(String, Item, Options)>> {
        let mut functions = Vec::new();
        let items = &self.translation.component.export_items;
        for interface in items.values() {
            let Export::Instance { exports, .. } = interface else { continue };
            for (name, (index, _)) in exports.raw_iter() {
                if let Export::LiftedFunction { func, options, .. } = &items[*index] {
                    functions.push((name.to_string(), self.item(func)?, self.options(*options)?));
                }
            }
        }
        Ok(functions)
    }

    fn item(&self, definition: &CoreDef) -> Result<Item> {
        match definition {
            CoreDef::Export(export) => self.export(export),
            CoreDef::InstanceFlags(component) => Ok(Item::Flag { component: component.as_u32() }),
            CoreDef::Trampoline(index) => self.intrinsic(&self.translation.trampolines[*index]),
            other => bail!("it needs {other:?}, which the module does not have"),
        }
    }

    fn export(&self, CoreExport { instance, item }: &CoreExport<EntityIndex>) -> Result<Item> {
        let instance = instance.as_u32();
        let name = match item {
            ExportItem::Name(name) => name.clone(),
            ExportItem::Index(index) => {
                let (ModuleTranslation { module, .. }, _) =
                    self.instances().nth(instance as usize).context("an instance is missing")?;
                let (name, _) = module.exports.iter().find(|(_, it)| *it == index).context("an export is missing")?;
                module.strings[name].into()
            }
        };
        Ok(Item::Export { instance, name })
    }

    fn intrinsic(&self, trampoline: &Trampoline) -> Result<Item> {
        Ok(match trampoline {
            Trampoline::LowerImport { index, options, .. } => {
                let component = &self.translation.component;
                let import = find!(self, GlobalInitializer::LowerImport { index: it, import } if it == index => import);
                let (interface, path) = &component.imports[*import.context("an import is missing")?];
                let (interface, _) = &component.import_types[*interface];
                let name = format!("{}#{}", super::unversioned(interface), path.join("."));
                Item::Import { name, options: Box::new(self.options(*options)?) }
            }
            Trampoline::Transcoder {
                op: Transcode::Copy(FixedEncoding::Utf8),
                from,
                to,
                from64: false,
                to64: false,
            } => Item::CopyText { from: Box::new(self.memory(*from)?), to: Box::new(self.memory(*to)?) },
            Trampoline::Transcoder { .. } => bail!("its strings are not UTF-8 in a 32-bit memory"),
            Trampoline::ResourceNew { ty, .. } => Item::NewHandle { table: ty.as_u32() },
            Trampoline::ResourceRep { ty, .. } => Item::ReadHandle { table: ty.as_u32() },
            Trampoline::ResourceDrop { ty, instance } => {
                let destructor = self.resource(*ty).and_then(|resource| resource.dtor.as_ref());
                let may_wait = destructor.is_some_and(|it| self.is_metered(it));
                let destructor = destructor.map(|it| self.item(it).map(Box::new)).transpose()?;
                Item::DropHandle { table: ty.as_u32(), component: instance.as_u32(), destructor, may_wait }
            }
            Trampoline::ResourceTransferOwn => Item::MoveHandle,
            Trampoline::ResourceTransferBorrow => Item::LendHandle,
            Trampoline::EnterSyncCall | Trampoline::ExitSyncCall => Item::Scope,
            Trampoline::Trap => Item::Trap,
            other => bail!("it needs `{}`, which the module does not have", other.symbol_name()),
        })
    }

    fn options(&self, index: OptionsIndex) -> Result<Options> {
        let options = &self.translation.component.options[index];
        let CanonicalOptionsDataModel::LinearMemory(linear) = options.data_model else { bail!("it needs GC") };
        let realloc = find!(self, GlobalInitializer::ExtractRealloc(it) if Some(it.index) == linear.realloc => &it.def);
        let post_return =
            find!(self, GlobalInitializer::ExtractPostReturn(it) if Some(it.index) == options.post_return => &it.def);
        Ok(Options {
            memory: linear.memory.map(|memory| self.memory(memory)).transpose()?,
            realloc: realloc.map(|it| self.item(it)).transpose()?,
            post_return: post_return.map(|it| self.item(it)).transpose()?,
        })
    }

    fn memory(&self, index: RuntimeMemoryIndex) -> Result<Item> {
        let export = find!(self, GlobalInitializer::ExtractMemory(it) if it.index == index => it.export.clone());
        self.item(&export.context("a memory is missing")?.into())
    }

    /// The resource of a table, unless it is the runtime's.
    fn resource(&self, table: TypeResourceTableIndex) -> Option<&Resource> {
        let TypeResourceTable::Concrete { ty, .. } = self.types[table] else { return None };
        let index = self.translation.component.defined_resource_index(ty)?;
        find!(self, GlobalInitializer::Resource(resource) if resource.index == index => resource)
    }

    fn is_metered(&self, function: &CoreDef) -> bool {
        let CoreDef::Export(export) = function else { return false };
        let instance = self.instances().nth(export.instance.as_u32() as usize);
        instance.is_some_and(|(it, _)| it.module.imports().any(|(from, ..)| from == tolmach_meter::LEDGER))
    }

    fn is_owner(&self, table: TypeResourceTableIndex) -> bool {
        self.resource(table).is_some_and(|resource| resource.instance == self.types[table].unwrap_concrete_instance())
    }
}
