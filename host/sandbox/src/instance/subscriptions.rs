//! Lets all subscriptions to one input stream share one resource, and bounds the list that an adapter waits for.
//!
//! JavaScript's `fetch` subscribes again for each read and never drops the pollable, so a few hundred tokens would
//! fill the table. A pollable has no state of its own, so an adapter can't tell that its handles lead to the same one.

use wasmtime::{
    StoreContextMut,
    component::{Linker, Resource, ResourceTable, ResourceTableError, ResourceType},
};
use wasmtime_wasi::p2::{
    DynInputStream, DynPollable,
    bindings::io::poll::{Host, HostPollable},
    subscribe,
};

use super::State;

/// The versions under which wasmtime defines the interfaces.
const POLL: &str = "wasi:io/poll@0.2.12";
const STREAMS: &str = "wasi:io/streams@0.2.12";

/// The host keeps its copy of the list while it waits. An adapter has only 512 resources to wait for.
const MAX_POLLED: usize = 4096;

#[derive(Default)]
pub struct Subscriptions(Vec<Shared>);

struct Shared {
    /// The table keeps a stream while it has a pollable, so this key can't come to mean another.
    stream: u32,
    pollable: u32,
    handles: usize,
}

impl Subscriptions {
    fn add(&mut self, table: &mut ResourceTable, stream: u32) -> wasmtime::Result<Resource<DynPollable>> {
        if let Some(shared) = self.0.iter_mut().find(|shared| shared.stream == stream) {
            shared.handles += 1;
            return Ok(Resource::new_own(shared.pollable));
        }
        let pollable = subscribe(table, Resource::<DynInputStream>::new_borrow(stream))?;
        self.0.push(Shared { stream, pollable: pollable.rep(), handles: 1 });
        Ok(pollable)
    }

    /// Drops a handle to a pollable of any kind.
    fn release(&mut self, table: &mut ResourceTable, pollable: u32) -> wasmtime::Result<()> {
        if let Some(shared) = self.0.iter_mut().find(|shared| shared.pollable == pollable && shared.handles > 1) {
            shared.handles -= 1;
            return Ok(());
        }
        self.0.retain(|shared| shared.pollable != pollable);
        HostPollable::drop(table, Resource::new_own(pollable))
    }
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let add = |mut store: StoreContextMut<'_, State>, (stream,): (Resource<DynInputStream>,)| {
        let State { subscriptions, table, .. } = store.data_mut();
        Ok((subscriptions.add(table, stream.rep())?,))
    };
    linker.allow_shadowing(true).instance(STREAMS)?.func_wrap("[method]input-stream.subscribe", add)?;
    linker.instance(POLL)?.func_wrap_async("poll", |mut store, (list,): (Vec<Resource<DynPollable>>,)| {
        Box::new(async move {
            if list.len() > MAX_POLLED {
                return Err(ResourceTableError::Full.into());
            }
            Ok((store.data_mut().table.poll(list).await?,))
        })
    })?;
    linker.instance(POLL)?.resource("pollable", ResourceType::host::<DynPollable>(), |mut store, pollable| {
        let State { subscriptions, table, .. } = store.data_mut();
        subscriptions.release(table, pollable)
    })
}
