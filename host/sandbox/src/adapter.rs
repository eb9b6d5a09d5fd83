//! A loaded component.

use std::{fmt, pin::pin, sync::Arc};

use tolmach_core::{Attempt, Error, ErrorCode, JobKind, MemoryShare, Reservation, Result, SandboxReport};
use tolmach_policy::{lift_description, lift_problems, printable};
use wasmtime::component::{Component, InstancePre};

use crate::{
    Description, Digest, Files, LoadError, ProviderSettings, Sandbox, SettingProblem,
    call::supervise,
    engine::TABLES_PER_SLOT,
    exports::Exports,
    instance::{Guest, ProcessorShare, Slot, SlotShare, State},
};

/// A compiled adapter, from which any number of providers can be made. Clones share it.
#[derive(Clone)]
pub struct Adapter(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    pub sandbox: Sandbox,
    pub pre: InstancePre<State>,
    pub exports: Exports,
    /// At most how many of its component instances can hold handles. It is never 0.
    pub handle_tables: usize,
    pub processor: ProcessorShare,
    memory: MemoryShare,
    digest: Digest,
    slots: Option<Arc<SlotShare>>,
}

impl Adapter {
    pub(crate) fn new(
        sandbox: Sandbox,
        component: &Component,
        digest: Digest,
        handle_tables: usize,
    ) -> Result<Self, LoadError> {
        let engine = &sandbox.0.engine;
        let ty = component.component_type();
        Exports::check_names(ty.imports(engine).map(|(name, _)| name), ty.exports(engine).map(|(name, _)| name))?;
        let pre = sandbox.0.linker.instantiate_pre(component);
        let pre = pre.map_err(|error| LoadError::Contract(printable(&format!("{error:#}"))))?;
        let needs = component.resources_required();
        let per_call = needs.map_or(1, |needs| needs.num_memories.max(needs.num_tables.div_ceil(TABLES_PER_SLOT)));
        let slots = sandbox.0.slots.as_ref().map(|slots| slots.share(per_call.max(1)));
        let exports = Exports::find(&pre)?;
        let processor = ProcessorShare::default();
        let memory = sandbox.0.options.memory.adapter_share(digest);
        Ok(Self(Arc::new(Loaded { sandbox, pre, exports, handle_tables, processor, memory, digest, slots })))
    }

    /// The SHA-256 of the bytes that were compiled.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    /// Asks the adapter what it is under these settings, and what is wrong with them. It has no network meanwhile.
    pub async fn examine(&self, settings: &ProviderSettings) -> Result<(Description, Vec<SettingProblem>)> {
        let config = settings.adapter_config();
        let exports = &self.0.exports;
        let limit = settings.timeouts.waits().read;
        let budget = settings.limits.budget(JobKind::Models, 0, 0);
        // A share apart from its calls', so that a reload works while those hold all that they may.
        let share = self.0.sandbox.0.options.memory.adapter_share(format_args!("{}/examine", self.0.digest));
        let mut guest = Guest::new(self, budget, &Reservation::for_call(share, None), None, Files::default());
        let work = async {
            let instance = guest.instantiate(self, settings.uncounted_memory).await?;
            let describe = exports.describe.bind(&mut guest, &instance)?;
            let validate = exports.validate.bind(&mut guest, &instance)?;
            let description = lift_description(guest.call(describe, (config.clone(),)).await?, &exports.jobs)?;
            let mut problems = lift_problems(&guest.call(validate, (config.clone(),)).await?);
            description.add_missing_options(&config.options, &mut problems);
            Ok((description, problems))
        };
        let timed_out = async {
            tokio::time::sleep(limit).await;
            let message = format!("the adapter did not describe itself within {limit:?} (`timeouts.read`)");
            Error::new(ErrorCode::Timeout, message)
        };
        let examined = supervise(self, pin!(work), timed_out).await;
        // No key has been fetched yet, so there is none to scrub.
        let report = guest.into_report(|_| {});
        self.log_output(&settings.name, &report);
        examined.map_err(|mut error| {
            let provider = settings.name.clone();
            let attempt = Attempt { provider, code: Some(error.code), sandbox: Some(report), ..Attempt::default() };
            error.attempts = vec![attempt];
            error
        })
    }

    /// Logs what an instance printed, if the embedder has asked for that.
    pub(crate) fn log_output(&self, provider: &str, report: &SandboxReport) {
        if self.0.sandbox.0.options.log_output {
            for line in report.output.lines().filter(|line| !line.is_empty()) {
                tracing::debug!(target: "tolmach::printed", provider, "{line}");
            }
        }
    }

    /// An empty reservation for one call, from its share and the client's.
    pub(crate) fn reservation(&self, client: Option<MemoryShare>) -> Reservation {
        Reservation::for_call(self.0.memory.clone(), client)
    }

    /// Waits for room in the sandbox's pool, if it has one.
    pub(crate) async fn enter_pool(&self) -> Option<Slot> {
        Some(self.0.slots.as_ref()?.acquire().await)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Adapter").field(&self.0.digest).finish()
    }
}
