//! All that an adapter can reach: no variables, no sockets, only the files granted to it, and HTTP only through its gate.

use std::sync::Arc;

use tolmach_core::Reservation;
use wasmtime::{
    Engine,
    component::{Linker, ResourceTable},
};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::{
    headers,
    http::{self, Hooks},
    memory::MemoryCap,
    output::OutputTail,
    subscriptions::{self, Subscriptions},
};
use crate::{
    egress::GatedClient,
    files::{self, Files},
};

/// An HTTP request takes about six. The largest hold 512 KiB of an upload, in three of them, so all stay under 100 MiB.
const MAX_RESOURCES: usize = 512;
const MAX_HEADER_BYTES: usize = 32 * 1024;
const MAX_RANDOM_BYTES: u64 = 64 * 1024;

pub struct State {
    /// Stands first, so that the gate is closed before the table's uploads are dropped.
    hooks: Hooks,
    pub table: ResourceTable,
    pub(super) subscriptions: Subscriptions,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    pub files: Files,
    pub(super) memory: MemoryCap,
    /// For the headers and URLs in the table.
    pub(super) resources: Reservation,
    /// For a result that is still being handed over.
    pub(super) result: Reservation,
    pub(super) output: OutputTail,
}

impl State {
    pub(super) fn new(max_memory: u64, call: &Reservation, client: Option<Arc<GatedClient>>, files: Files) -> Self {
        let output = OutputTail::default();
        let wasi = WasiCtx::builder()
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(MAX_RANDOM_BYTES)
            .stdout(output.clone())
            .stderr(output.clone())
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        let mut http = WasiHttpCtx::new();
        http.set_field_size_limit(MAX_HEADER_BYTES);
        Self {
            table,
            subscriptions: Subscriptions::default(),
            wasi,
            http,
            hooks: Hooks::new(client, call.sibling()),
            files,
            memory: MemoryCap::new(max_memory, call.sibling()),
            resources: call.sibling(),
            result: call.sibling(),
            output,
        }
    }
}

/// All of WASI 0.2, since the runtimes of some languages import files and sockets whether or not they use them.
pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    http::add_to_linker(&mut linker)?;
    headers::add_to_linker(&mut linker)?;
    files::add_to_linker(&mut linker)?;
    subscriptions::add_to_linker(&mut linker)?;
    Ok(linker)
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.hooks }
    }
}
