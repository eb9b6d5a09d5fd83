//! The functions that an adapter exports, found and type-checked once.

use std::marker::PhantomData;

use tolmach_core::{JobKind, Result};
use tolmach_policy::{
    printable,
    wit::{
        base::{Description, Problem},
        common::{Config, Failure},
        events::Event,
        models::Model,
        relay::RelayRequest,
        requests,
    },
};
use wasmtime::component::{
    ComponentExportIndex, ComponentNamedList, Instance, InstancePre, Lift, Lower, ResourceAny, TypedFunc,
    types::ComponentItem,
};

use crate::{
    CONTRACT_VERSION, LoadError,
    instance::{Guest, Noted, State},
    jobs::StreamedJobs,
};

const PACKAGE: &str = "tolmach:adapter/";
const WASI_PACKAGES: [&str; 7] = ["cli", "clocks", "filesystem", "http", "io", "random", "sockets"];
/// Interfaces that hold only types, which a component imports though there is nothing to call.
const TYPE_INTERFACES: [&str; 4] = ["common", "content", "events", "requests"];

pub struct Exports {
    pub jobs: Vec<JobKind>,
    pub describe: Export<(Config,), (Description,)>,
    pub validate: Export<(Config,), (Vec<Problem>,)>,
    pub models: Option<SingleJob<(Config,), Vec<Model>>>,
    pub tokens: Option<SingleJob<(Config, requests::TextRequest), u64>>,
    pub streamed: StreamedJobs,
    pub relay: Option<StreamedJob<RelayRequest>>,
}

type SingleJob<Params, Value> = Export<Params, (Result<Value, Failure>,)>;

pub struct StreamedJob<Request> {
    pub start: Export<(Config, Request), (ResourceAny,)>,
    pub next: Export<(ResourceAny,), (Vec<Event>,)>,
}

/// A function that is known to have these parameters and results.
pub struct Export<Params, Results>(ComponentExportIndex, PhantomData<fn(Params) -> Results>);

impl Exports {
    /// Says in our own words what linking would say in wasmtime's.
    pub fn check_names<'a>(
        imports: impl Iterator<Item = &'a str>,
        exports: impl Iterator<Item = &'a str>,
    ) -> Result<(), LoadError> {
        let imports = imports.collect::<Vec<_>>();
        for name in exports.chain(imports.iter().copied()).filter(|name| name.starts_with(PACKAGE)) {
            let version = name.split_once('@').map_or("none", |(_, version)| version);
            if series(version) != series(CONTRACT_VERSION) {
                return Err(LoadError::Version(printable(version)));
            }
        }
        imports.iter().find(|name| !is_offered(name)).map_or(Ok(()), |name| Err(LoadError::Import(printable(name))))
    }

    pub fn find(pre: &InstancePre<State>) -> Result<Self, LoadError> {
        let base = Interface::find(pre, "base")
            .ok_or_else(|| LoadError::Contract(format!("it does not export `{PACKAGE}base`")))?;
        let job = |kind: JobKind| Interface::find(pre, kind.as_str());
        Ok(Self {
            jobs: JobKind::ALL.into_iter().filter(|kind| job(*kind).is_some()).collect(),
            describe: base.function("describe")?,
            validate: base.function("validate-config")?,
            models: job(JobKind::Models).map(|found| found.function("list-models")).transpose()?,
            tokens: job(JobKind::Tokens).map(|found| found.function("count-tokens")).transpose()?,
            streamed: StreamedJobs::find(pre)?,
            relay: Interface::find(pre, "relay").map(|found| found.streamed("relay")).transpose()?,
        })
    }
}

/// The part of a version that compatible ones share. A pre-release is compatible with nothing else.
fn series(version: &str) -> &str {
    version.rsplit_once('.').filter(|_| !version.contains('-')).map_or(version, |(series, _)| series)
}

fn is_offered(import: &str) -> bool {
    let Some((name, version)) = import.split_once('@') else { return false };
    match name.strip_prefix("wasi:").and_then(|name| name.split_once('/')) {
        Some((package, _)) => WASI_PACKAGES.contains(&package) && series(version) == "0.2",
        None => name.strip_prefix(PACKAGE).is_some_and(|interface| TYPE_INTERFACES.contains(&interface)),
    }
}

pub struct Interface<'a> {
    pre: &'a InstancePre<State>,
    name: &'a str,
    index: ComponentExportIndex,
}

impl<'a> Interface<'a> {
    pub fn find(pre: &'a InstancePre<State>, name: &'a str) -> Option<Self> {
        let index = pre.component().get_export_index(None, format!("{PACKAGE}{name}@{CONTRACT_VERSION}"))?;
        Some(Self { pre, name, index })
    }

    pub fn streamed<Request: Lower>(&self, start: &str) -> Result<StreamedJob<Request>, LoadError> {
        Ok(StreamedJob { start: self.function(start)?, next: self.function("[method]answer.next")? })
    }

    fn function<Params, Results>(&self, name: &str) -> Result<Export<Params, Results>, LoadError>
    where
        Params: ComponentNamedList + Lower,
        Results: ComponentNamedList + Lift,
    {
        let mismatch = |why: String| LoadError::Contract(printable(&format!("`{name}` of `{}` {why}", self.name)));
        let Some((ComponentItem::ComponentFunc(function), index)) =
            self.pre.component().get_export(Some(&self.index), name)
        else {
            return Err(mismatch("is missing".into()));
        };
        let checked = function.typecheck::<Params, Results>(&self.pre.instance_type());
        checked.map_err(|error| mismatch(format!("has the wrong type: {error:#}")))?;
        Ok(Export(index, PhantomData))
    }
}

impl<Params: ComponentNamedList + Lower, Results: ComponentNamedList + Lift> Export<Params, Results> {
    /// The function in one instance. Checking its type again would cost more than instantiating does.
    #[expect(unsafe_code, reason = "the type was checked when the adapter loaded")]
    pub fn bind(&self, guest: &mut Guest, instance: &Instance) -> Result<TypedFunc<Params, Noted<Results>>> {
        let function = guest.function(instance, self.0)?;
        // SAFETY: an `Export` is made only by `Interface::function`, which checks the function at this index against
        // `Params` and `Results`. wasmtime finds nothing for an index from another component.
        Ok(unsafe { TypedFunc::new_unchecked(function) })
    }
}
