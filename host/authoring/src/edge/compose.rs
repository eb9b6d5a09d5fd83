//! Decides which component gives each import.

use anyhow::{Context, Result, bail};
use tolmach::bundled::edge;
use tolmach_meter::Traps;
use wac_graph::{CompositionGraph, EncodeOptions, NodeId, PackageId, types::Package};

use super::{Bundle, PackError, Slot, built_in, prune::prune, unversioned};

/// All that an adapter gets straight from the runtime. None of it can wait, write or reach out.
const HARMLESS: [&str; 4] =
    ["wasi:clocks/wall-clock", "wasi:random/random", "wasi:random/insecure", "wasi:random/insecure-seed"];

/// All that is taken from an adapter, so that it can't stand in for anything else.
const FROM_ADAPTER: [&str; 10] = [
    "tolmach:adapter/base@",
    "tolmach:adapter/models@",
    "tolmach:adapter/tokens@",
    "tolmach:adapter/text@",
    "tolmach:adapter/speech@",
    "tolmach:adapter/transcription@",
    "tolmach:adapter/image@",
    "tolmach:adapter/embedding@",
    "tolmach:adapter/rerank@",
    "tolmach:adapter/relay@",
];

/// The gateway, with only what the build needs.
pub fn gateway(bundle: &Bundle) -> Result<Vec<u8>> {
    prune(edge::GATEWAY, &bundle.features)
}

/// The `wasi:http` component. Each provider has its own instances, of code that is there once.
pub fn proxy(bundle: &Bundle) -> Result<Vec<u8>> {
    let mut composition = Composition::default();
    let gateway = composition.add("gateway", &gateway(bundle)?)?;
    let plan = composition.add("plan", &built_in::component(&bundle.plan)?)?;
    let link = composition.add("link", edge::LINK)?;
    composition.plug(link, gateway, &["tolmach:"])?;
    composition.plug(link, plan, &[""])?;

    let mut next = None;
    for slot in bundle.slots.iter().rev() {
        let (runner, guard) = composition.add_sandbox(bundle, slot, Traps::Fatal, next)?;
        composition.plug(guard, link, &["tolmach:"])?;
        next = Some(runner);
    }
    let front = composition.add("front", edge::FRONT)?;
    composition.plug(front, link, &["tolmach:"])?;
    composition.plug(front, next.context("there is no provider")?, &["tolmach:"])?;
    composition.finish(front)
}

/// One provider's sandbox, for JavaScript to instantiate at each attempt.
pub fn sandbox(bundle: &Bundle, slot: &Slot) -> Result<Vec<u8>> {
    let mut composition = Composition::default();
    let (runner, _) = composition.add_sandbox(bundle, slot, Traps::Caught, None)?;
    composition.finish(runner)
}

/// Providers that share an adapter share its code, which has one bound on memory until the guard's takes over.
fn metered(bundle: &Bundle, slot: &Slot, traps: Traps) -> Result<Vec<u8>, PackError> {
    let sharing = bundle.slots.iter().filter(|other| other.component == slot.component);
    let memory_bytes = sharing.map(|other| other.memory_bytes).max().unwrap_or(slot.memory_bytes);
    let metered = tolmach_meter::meter(&slot.component, tolmach_meter::Options { memory_bytes, traps });
    metered.map_err(|error| PackError::Unsupported(error.to_string()))
}

/// Each of their functions traps. Where that would end the whole component, the meter announces it first.
fn stubs(traps: Traps) -> Result<Vec<u8>> {
    match traps {
        Traps::Caught => Ok(edge::STUBS.into()),
        Traps::Fatal => {
            Ok(tolmach_meter::meter(edge::STUBS, tolmach_meter::Options { memory_bytes: u64::MAX, traps })?)
        }
    }
}

#[derive(Default)]
struct Composition {
    graph: CompositionGraph,
    packages: Vec<(Vec<u8>, PackageId)>,
}

#[derive(Clone, Copy)]
struct Part {
    package: PackageId,
    instance: NodeId,
}

impl Composition {
    /// Gives the runner, which passes on to `next` the orders that are not its own, and the guard.
    fn add_sandbox(&mut self, bundle: &Bundle, slot: &Slot, traps: Traps, next: Option<Part>) -> Result<(Part, Part)> {
        let guard = self.add("guard", if slot.signs { edge::SIGNING_GUARD } else { edge::GUARD })?;
        let stubs = self.add("stubs", &stubs(traps)?)?;
        let adapter = self.add("adapter", &metered(bundle, slot, traps)?)?;
        let runner = self.add("runner", edge::RUNNER)?;

        self.plug(stubs, guard, &["wasi:", tolmach_meter::INTERFACE])?;
        self.plug(adapter, guard, &["wasi:", tolmach_meter::INTERFACE])?;
        self.plug(adapter, stubs, &["wasi:", "tolmach:adapter/"])?;
        if let Some(name) = self.open_imports(adapter).iter().find(|name| !HARMLESS.contains(&unversioned(name))) {
            bail!(PackError::Unsupported(format!(
                "the adapter imports `{}`, which it can't have",
                name.escape_debug()
            )));
        }

        self.plug(runner, adapter, &FROM_ADAPTER)?;
        self.plug(runner, next.unwrap_or(stubs), &["tolmach:edge/"])?;
        self.plug(runner, stubs, &["tolmach:"])?;
        self.plug(runner, guard, &["tolmach:"])?;
        Ok((runner, guard))
    }

    /// Instantiates a component. Its code is added only the first time.
    fn add(&mut self, name: &str, component: &[u8]) -> Result<Part> {
        let package = match self.packages.iter().find(|(known, _)| known == component) {
            Some((_, package)) => *package,
            None => {
                let unique = format!("tolmach:{name}{}", self.packages.len());
                let package = Package::from_bytes(&unique, None, component, self.graph.types_mut());
                let package =
                    self.graph.register_package(package.with_context(|| format!("the {name} is not valid"))?)?;
                self.packages.push((component.into(), package));
                package
            }
        };
        Ok(Part { package, instance: self.graph.instantiate(package) })
    }

    fn finish(mut self, outermost: Part) -> Result<Vec<u8>> {
        for name in self.exports(outermost) {
            let export = self.graph.alias_instance_export(outermost.instance, &name)?;
            self.graph.export(export, name)?;
        }
        Ok(self.graph.encode(EncodeOptions::default())?)
    }

    /// Gives `socket` those of its open imports that `plug` exports and whose names start in one of these ways.
    fn plug(&mut self, socket: Part, plug: Part, prefixes: &[&str]) -> Result<()> {
        for import in self.open_imports(socket) {
            if prefixes.iter().any(|prefix| import.starts_with(prefix))
                && let Some(export) = self.export_for(plug, &import)
            {
                let export = self.graph.alias_instance_export(plug.instance, &export)?;
                self.graph.set_instantiation_argument(socket.instance, &import, export)?;
            }
        }
        Ok(())
    }

    fn open_imports(&self, part: Part) -> Vec<String> {
        let given: Vec<_> = self.graph.get_instantiation_arguments(part.instance).map(|(name, _)| name).collect();
        let imports = self.graph.types()[self.graph[part.package].ty()].imports.keys();
        imports.filter(|name| !given.contains(&name.as_str())).cloned().collect()
    }

    fn exports(&self, part: Part) -> Vec<String> {
        self.graph.types()[self.graph[part.package].ty()].exports.keys().cloned().collect()
    }

    fn export_for(&self, part: Part, import: &str) -> Option<String> {
        self.exports(part).into_iter().find(|export| wac_graph::types::are_semver_compatible(export, import))
    }
}
