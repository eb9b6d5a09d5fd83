//! Counts the headers and URLs that an adapter parks in the host's resources.

use wasmtime::{
    StoreContextMut,
    component::{Linker, Resource},
};
use wasmtime_wasi_http::{
    FieldMap, WasiHttpView,
    p2::{
        HeaderResult,
        bindings::http::types::{HeaderError, Host, HostFields},
    },
};

use super::{State, http::TYPES};

/// A request takes about six, which the call's own reservation covers.
const UNCOUNTED_RESOURCES: usize = 8;
/// A request's headers, method, authority and path, each at its limit.
const RESOURCE_BYTES: u64 = 128 << 10;

type Store<'a> = StoreContextMut<'a, State>;
type Fields = Resource<FieldMap>;

/// Reserves for every resource as if it were full. The table has no hook, so this is called where one can be filled.
pub fn reserve_resources(state: &mut State) -> wasmtime::Result<()> {
    let counted = state.table.iter_mut().count().saturating_sub(UNCOUNTED_RESOURCES);
    Ok(state.resources.grow_to(counted as u64 * RESOURCE_BYTES)?)
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut types = linker.allow_shadowing(true).instance(TYPES)?;
    types.func_wrap("[static]fields.from-list", |mut store: Store, (entries,)| {
        let made = HostFields::from_list(&mut store.data_mut().http(), entries);
        counted(store.data_mut(), made)
    })?;
    types.func_wrap("[method]fields.append", |mut store: Store, (fields, name, value): (Fields, _, _)| {
        let appended = HostFields::append(&mut store.data_mut().http(), fields, name, value);
        counted(store.data_mut(), appended)
    })?;
    types.func_wrap("[method]fields.set", |mut store: Store, (fields, name, values): (Fields, _, _)| {
        let set = HostFields::set(&mut store.data_mut().http(), fields, name, values);
        counted(store.data_mut(), set)
    })?;
    // It copies the headers if a clone shares them.
    types.func_wrap("[method]fields.delete", |mut store: Store, (fields, name): (Fields, _)| {
        let deleted = HostFields::delete(&mut store.data_mut().http(), fields, name);
        counted(store.data_mut(), deleted)
    })
}

fn counted<T>(state: &mut State, result: HeaderResult<T>) -> wasmtime::Result<(Result<T, HeaderError>,)> {
    reserve_resources(state)?;
    match result {
        Ok(value) => Ok((Ok(value),)),
        Err(error) => Ok((Err(state.http().convert_header_error(error)?),)),
    }
}
