//! A loaded component.

use std::{fmt, pin::pin, sync::Arc};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tolmach_core::{Error, ErrorCode, JobKind, Result};
use tolmach_policy::{lift_description, lift_problems, printable};
use wasmtime::component::InstancePre;

use crate::{
    Description, Digest, LoadError, ProviderSettings, Sandbox, SettingProblem,
    call::supervise,
    engine::TABLES_PER_SLOT,
    exports::Exports,
    instance::{Guest, State},
    load::Compiled,
};

/// A compiled adapter, from which any number of providers can be made. Clones share it.
#[derive(Clone)]
pub struct Adapter(Arc<Loaded>);

struct Loaded {
    sandbox: Sandbox,
    pre: InstancePre<State>,
    exports: Exports,
    digest: Digest,
    handle_tables: usize,
    share: Option<Share>,
}

/// The part of the sandbox's pool that one adapter may fill, so that the others are always served.
struct Share {
    slots: Arc<Semaphore>,
    slots_per_call: u32,
}

impl Adapter {
    pub(crate) fn new(sandbox: Sandbox, compiled: Compiled) -> Result<Self, LoadError> {
        let Compiled { component, digest, handle_tables } = compiled;
        let engine = &sandbox.0.engine;
        let ty = component.component_type();
        Exports::check_names(ty.imports(engine).map(|(name, _)| name), ty.exports(engine).map(|(name, _)| name))?;
        let pre = sandbox.0.linker.instantiate_pre(&component);
        let pre = pre.map_err(|error| LoadError::Contract(printable(&format!("{error:#}"))))?;
        let share = sandbox.0.pool.zip(component.resources_required()).map(|(pool, needs)| Share {
            slots: Arc::new(Semaphore::new((pool - pool / 4) as usize)),
            slots_per_call: needs.num_memories.max(needs.num_tables.div_ceil(TABLES_PER_SLOT)).max(1),
        });
        Ok(Self(Arc::new(Loaded { exports: Exports::find(&pre)?, sandbox, pre, digest, handle_tables, share })))
    }

    /// The SHA-256 of the bytes that were compiled.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    /// Asks the adapter what it is under these settings, and what is wrong with them. It has no network meanwhile.
    pub async fn examine(&self, settings: &ProviderSettings) -> Result<(Description, Vec<SettingProblem>)> {
        let config = settings.adapter_config();
        let exports = self.exports();
        let limit = settings.timeouts.waits().read;
        let mut guest = Guest::new(self, settings.limits.budget(JobKind::Models, 0, 0), None);
        let work = async {
            let instance = guest.instantiate(self).await?;
            let describe = guest.bind(&instance, &exports.describe)?;
            let validate = guest.bind(&instance, &exports.validate)?;
            let description = lift_description(guest.call(describe, (config.clone(),)).await?, &exports.jobs);
            Ok((description, lift_problems(&guest.call(validate, (config,)).await?)))
        };
        let timed_out = async {
            tokio::time::sleep(limit).await;
            Error::new(
                ErrorCode::Timeout,
                format!("the adapter did not describe itself within {limit:?} (`timeouts.read`)"),
            )
        };
        supervise(pin!(work), timed_out).await
    }

    /// Waits for room in the sandbox's pool, if it has one.
    pub(crate) async fn enter_pool(&self) -> Option<OwnedSemaphorePermit> {
        let share = self.0.share.as_ref()?;
        share.slots.clone().acquire_many_owned(share.slots_per_call).await.ok()
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.0.sandbox
    }

    pub(crate) fn pre(&self) -> &InstancePre<State> {
        &self.0.pre
    }

    pub(crate) fn handle_tables(&self) -> usize {
        self.0.handle_tables
    }

    pub(crate) fn exports(&self) -> &Exports {
        &self.0.exports
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Adapter").field(&self.0.digest).finish()
    }
}
