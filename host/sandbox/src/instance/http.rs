//! Leads `wasi:http` to the call's gate.

use std::{future::ready, sync::Arc};

use http::{HeaderName, Request, Response};
use http_body_util::BodyExt;
use tolmach_core::{ErrorCode, Reservation};
use tolmach_policy::Fault;
use wasmtime::{
    StoreContextMut,
    component::{ComponentType, Lift, Linker, Resource},
};
use wasmtime_wasi_http::{
    DEFAULT_FORBIDDEN_HEADERS, Error, RequestOptions, WasiBody, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
    p2::{
        bindings::http::types::{self, Method},
        types::HostOutgoingRequest,
    },
};

use super::{State, headers::reserve_resources};
use crate::egress::GatedClient;

/// The version under which wasmtime defines the interface.
pub const TYPES: &str = "wasi:http/types@0.2.12";
const MAX_FIELD_BYTES: usize = 32 * 1024;
const UPLOAD_CHUNK_BYTES: usize = 256 * 1024;
/// A body buffers two chunks until its request is sent.
const UNSENT_BODY_BYTES: u64 = 2 * UPLOAD_CHUNK_BYTES as u64;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub struct Hooks {
    client: Option<Arc<GatedClient>>,
    /// How many more bodies have been opened than requests sent.
    unsent_bodies: i64,
    /// For all of those but the first.
    memory: Reservation,
}

impl Hooks {
    pub fn new(client: Option<Arc<GatedClient>>, memory: Reservation) -> Self {
        Self { client, unsent_bodies: 0, memory }
    }
}

/// A call's future may be dropped at any point, with no chance to close the gate itself.
impl Drop for Hooks {
    fn drop(&mut self) {
        if let Some(client) = &self.client {
            client.close(false);
        }
    }
}

impl WasiHttpHooks for Hooks {
    /// The adapter's own timeouts are ignored: the host's hold.
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(Response<WasiBody>, Pending<()>)> {
        let Some(client) = self.client.clone() else { return Box::new(ready(Err(Error::HttpRequestDenied))) };
        let (head, body) = request.into_parts();
        let cleared = client.check(head);
        self.unsent_bodies -= i64::from(cleared.is_ok());
        let memory = self.memory.sibling();
        Box::new(async move {
            let response =
                client.send_reserving(cleared.map_err(for_guest)?, body, Some(memory)).await.map_err(for_guest)?;
            Ok((response.map(|body| body.map_err(for_guest).boxed_unsync()), Box::new(ready(Ok(()))) as Pending<()>))
        })
    }

    /// The client sets it, from the grant.
    fn set_host_header(&mut self) -> bool {
        false
    }

    /// Left to the gate, so that the attempt is reported.
    fn is_supported_scheme(&mut self, _: &http::uri::Scheme) -> bool {
        true
    }

    /// The same as the default, which allocates for each header.
    fn is_forbidden_header(&mut self, name: &HeaderName) -> bool {
        DEFAULT_FORBIDDEN_HEADERS.contains(name)
    }

    /// It is asked once for each body.
    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        let counted = u64::try_from(self.unsent_bodies).unwrap_or(0);
        self.unsent_bodies += 1;
        let Err(overloaded) = self.memory.grow_to(counted * UNSENT_BODY_BYTES) else { return UPLOAD_CHUNK_BYTES };
        if let Some(client) = &self.client {
            client.with_gate(|gate| gate.abort(overloaded));
        }
        // The call ends when the adapter next gives up the thread.
        1
    }
}

/// The adapter learns the kind of fault and no more; the details go to the caller.
fn for_guest(fault: Fault) -> Error {
    match (&fault, fault.code()) {
        (Fault::ConnectTimeout { .. }, _) => Error::ConnectionTimeout,
        (Fault::Connect { .. } | Fault::Shortage(_), _) => Error::DestinationUnavailable,
        (_, ErrorCode::Timeout) => Error::ConnectionReadTimeout,
        (_, ErrorCode::Denied) => Error::HttpRequestDenied,
        _ => Error::ConnectionTerminated,
    }
}

pub fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    use types::HostOutgoingRequest as Setters;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    // wasmtime keeps these strings at any length, which would let an adapter park gigabytes in the host.
    let method = |method: &Method| if let Method::Other(name) = method { name.len() } else { 0 };
    let text = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    cap_setter(linker, "method", method, |http, request, value| Setters::set_method(http, request, value))?;
    cap_setter(linker, "authority", text, |http, request, value| Setters::set_authority(http, request, value))?;
    cap_setter(linker, "path-with-query", text, |http, request, value| {
        Setters::set_path_with_query(http, request, value)
    })
}

type Setter<T> = fn(&mut WasiHttpCtxView<'_>, Resource<HostOutgoingRequest>, T) -> wasmtime::Result<Result<(), ()>>;

fn cap_setter<T: ComponentType + Lift + 'static>(
    linker: &mut Linker<State>,
    field: &str,
    length: fn(&T) -> usize,
    set: Setter<T>,
) -> wasmtime::Result<()> {
    let capped = move |mut store: StoreContextMut<'_, State>, (request, value): (Resource<HostOutgoingRequest>, T)| {
        if length(&value) > MAX_FIELD_BYTES {
            return Ok((Err(()),));
        }
        reserve_resources(store.data_mut())?;
        Ok((set(&mut store.data_mut().http(), request, value)?,))
    };
    linker.allow_shadowing(true).instance(TYPES)?.func_wrap(&format!("[method]outgoing-request.set-{field}"), capped)
}
