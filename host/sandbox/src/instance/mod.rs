//! One instance of an adapter. It serves one call, and is never entered again after a failure.

mod fairness;
mod handover;
mod headers;
mod http;
mod memory;
mod output;
mod processor;
mod slots;
mod state;
mod subscriptions;
mod trap;

use std::sync::Arc;

pub use fairness::{Ticker, resumed, spawn};
pub use handover::Noted;
pub use processor::ProcessorShare;
pub use slots::{Slot, SlotShare, Slots};
pub use state::{State, linker};
use tolmach_core::{Reservation, Result, SandboxReport};
use tolmach_policy::{Budget, violation};
use wasmtime::{
    Store,
    component::{ComponentExportIndex, ComponentNamedList, Func, Instance, Lift, Lower, TypedFunc},
};

use self::{fairness::TickerGuard, handover::Stage};
use crate::{Adapter, Files, egress::GatedClient};

/// The most that one result, or the arguments of one host call, may make the host copy.
const MAX_TRANSFER_BYTES: usize = 64 << 20;
/// JavaScript's `fetch` keeps one for each read. A table of handles never shrinks, so an adapter's tables divide these.
const MAX_HANDLES: usize = 1 << 18;

pub struct Guest {
    store: Store<State>,
    budget: Budget,
    /// All the fuel that it has been given.
    fuel: u64,
    _ticker: TickerGuard,
}

impl Guest {
    /// A store with no instance yet. Without a client, the adapter has no network.
    pub fn new(
        adapter: &Adapter,
        budget: Budget,
        memory: &Reservation,
        client: Option<Arc<GatedClient>>,
        files: Files,
    ) -> Self {
        let shared = &adapter.0.sandbox.0;
        let mut store = Store::new(&shared.engine, State::new(budget.memory, memory, client, files));
        store.limiter(|state| &mut state.memory);
        // It fails only on an engine without fuel, and a store with none can run nothing.
        store.set_fuel(budget.fuel).ok();
        store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
        store.set_max_component_handles(MAX_HANDLES / adapter.0.handle_tables);
        fairness::share_the_thread(&mut store);
        Self { store, budget, fuel: budget.fuel, _ticker: shared.ticker.keep_running() }
    }

    /// Runs the adapter's start functions. The memory budget is spared `uncounted` bytes of the instance.
    pub async fn instantiate(&mut self, adapter: &Adapter, uncounted: u64) -> Result<Instance> {
        self.store.data_mut().memory.start(uncounted)?;
        adapter.0.pre.instantiate_async(&mut self.store).await.map_err(|error| trap::explain(&error, &self.budget))
    }

    pub fn function(&mut self, instance: &Instance, index: ComponentExportIndex) -> Result<Func> {
        instance.get_func(&mut self.store, index).ok_or_else(|| violation("an export is missing"))
    }

    pub async fn call<Params, Value>(
        &mut self,
        function: TypedFunc<Params, Noted<(Value,)>>,
        params: Params,
    ) -> Result<Value>
    where
        Params: ComponentNamedList + Lower,
        Value: Lift + 'static,
    {
        let called = function.call_async(&mut self.store, params).await;
        self.store.data_mut().result.shrink_to(0);
        if handover::replace_stage(Stage::None) == Stage::Late {
            // It was spared a tick, so that one falls due now.
            self.store.set_epoch_deadline(0);
        }
        match called {
            Ok(Noted((value,))) => Ok(value),
            Err(error) => Err(trap::explain(&error, &self.budget)),
        }
    }

    /// Adds the fuel that the vendor's bytes have earned, since a long answer takes work in proportion.
    pub fn refuel(&mut self, received_bytes: u64) {
        let due = self.budget.fuel_after(received_bytes);
        let left = self.store.get_fuel().unwrap_or(0).saturating_add(due.saturating_sub(self.fuel));
        self.store.set_fuel(left).ok();
        self.fuel = due;
    }

    /// Tears the instance down. None of its code runs for that, not even destructors. `scrub` takes secrets out of its output.
    pub fn into_report(self, scrub: impl FnOnce(&mut [u8])) -> SandboxReport {
        let state = self.store.data();
        SandboxReport {
            fuel: self.fuel.saturating_sub(self.store.get_fuel().unwrap_or(0)),
            peak_memory: state.memory.used,
            output: state.output.shown(scrub),
            ..SandboxReport::default()
        }
    }
}
