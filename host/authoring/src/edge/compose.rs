//! Decides which component gives each import.

use anyhow::{Context, Result};
use tolmach::bundled::edge;
use tolmach_core::JobKind;
use tolmach_sandbox::ProviderSettings;
use wac_graph::{CompositionGraph, EncodeOptions, NodeId, PackageId, types::Package};

use crate::edge::{PackError, settings};

/// All that an adapter gets straight from the runtime. None of it can wait, write or reach out.
const HARMLESS: [&str; 4] =
    ["wasi:clocks/wall-clock", "wasi:random/random", "wasi:random/insecure", "wasi:random/insecure-seed"];

/// All that is taken from an adapter, so that it can't stand in for anything else.
const FROM_ADAPTER: [&str; 3] = ["tolmach:adapter/base@", "tolmach:adapter/models@", "tolmach:adapter/text@"];

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Proxy,
    JavaScript,
}

pub fn compose(target: Target, adapter: &[u8], settings: &ProviderSettings) -> Result<Vec<u8>, PackError> {
    let composed = Composition::default().build(target, adapter, settings);
    composed.map_err(|error| error.downcast().unwrap_or_else(|error: anyhow::Error| PackError::Compose(error.into())))
}

#[derive(Default)]
struct Composition(CompositionGraph);

#[derive(Clone, Copy)]
struct Part {
    package: PackageId,
    instance: NodeId,
}

impl Composition {
    fn build(mut self, target: Target, adapter: &[u8], settings: &ProviderSettings) -> Result<Vec<u8>> {
        let guard = self.add("guard", edge::GUARD)?;
        let stubs = self.add("stubs", edge::STUBS)?;
        let adapter = self.add("adapter", adapter)?;
        let caller = self.add("caller", if target == Target::Proxy { edge::FRONT } else { edge::BRIDGE })?;

        let exported = |job: &JobKind| self.export_for(adapter, &format!("tolmach:adapter/{job}@0.1.0")).is_some();
        let jobs: Vec<_> = [JobKind::Text, JobKind::Models].into_iter().filter(exported).collect();
        if !jobs.contains(&JobKind::Text) {
            return Err(PackError::Unsupported("the adapter does not do text, which is the edge's job".into()).into());
        }
        let built_in = self.add("settings", &settings::component(settings, jobs)?)?;

        self.plug(stubs, guard, &["wasi:"])?;
        self.plug(adapter, guard, &["wasi:"])?;
        self.plug(adapter, stubs, &[""])?;
        if let Some(name) = self.open_imports(adapter).iter().find(|name| !HARMLESS.contains(&unversioned(name))) {
            let message = format!("the adapter imports `{}`, which it can't have", name.escape_debug());
            return Err(PackError::Unsupported(message).into());
        }

        self.plug(caller, adapter, &FROM_ADAPTER)?;
        self.plug(caller, stubs, &["tolmach:"])?;
        self.plug(caller, guard, &["tolmach:"])?;
        self.plug(caller, built_in, &[""])?;
        match target {
            Target::Proxy => {
                let link = self.add("link", edge::LINK)?;
                self.plug(guard, link, &[""])?;
                self.plug(caller, link, &[""])?;
            }
            // What the bridge's standard library imports need not come from JavaScript.
            Target::JavaScript => self.plug(caller, guard, &["wasi:"])?,
        }

        for name in self.exports(caller) {
            let export = self.0.alias_instance_export(caller.instance, &name)?;
            self.0.export(export, name)?;
        }
        Ok(self.0.encode(EncodeOptions::default())?)
    }

    fn add(&mut self, name: &str, component: &[u8]) -> Result<Part> {
        let package = Package::from_bytes(&format!("tolmach:{name}"), None, component, self.0.types_mut());
        let package = self.0.register_package(package.with_context(|| format!("the {name} is not valid"))?)?;
        Ok(Part { package, instance: self.0.instantiate(package) })
    }

    /// Gives `socket` those of its open imports that `plug` exports and whose names start in one of these ways.
    fn plug(&mut self, socket: Part, plug: Part, prefixes: &[&str]) -> Result<()> {
        for import in self.open_imports(socket) {
            if prefixes.iter().any(|prefix| import.starts_with(prefix))
                && let Some(export) = self.export_for(plug, &import)
            {
                let export = self.0.alias_instance_export(plug.instance, &export)?;
                self.0.set_instantiation_argument(socket.instance, &import, export)?;
            }
        }
        Ok(())
    }

    fn open_imports(&self, part: Part) -> Vec<String> {
        let given: Vec<_> = self.0.get_instantiation_arguments(part.instance).map(|(name, _)| name).collect();
        let imports = self.0.types()[self.0[part.package].ty()].imports.keys();
        imports.filter(|name| !given.contains(&name.as_str())).cloned().collect()
    }

    fn exports(&self, part: Part) -> Vec<String> {
        self.0.types()[self.0[part.package].ty()].exports.keys().cloned().collect()
    }

    fn export_for(&self, part: Part, import: &str) -> Option<String> {
        self.exports(part).into_iter().find(|export| wac_graph::types::are_semver_compatible(export, import))
    }
}

fn unversioned(name: &str) -> &str {
    name.split_once('@').map_or(name, |(name, _)| name)
}
