//! `POST /v1/responses` and the paths below it. The client sends the whole conversation each time.

mod compaction;
mod input;
mod output;
mod references;
mod request;
mod store;
mod tools;

pub(crate) use input::kind as item_kind;
pub(crate) use references::References;
pub use store::ItemStore;
use tolmach_core::{Error, Job, Request, Result, TokenCount, Warning};

use self::output::Stream;
pub(crate) use self::output::write_failure;
use crate::{
    Call, Context,
    read::unsupported,
    reply::Form,
    write::{self, any, record},
};

const WIRE: &str = "openai-responses";

/// Is in every id that is made up here, since the dialect's own vendor would refuse such an id.
const OWN: &str = crate::seal::PREFIX;

/// Reads a request to `POST /v1/responses`. An `item_reference` is refused: see [`responses_with_store`].
pub fn responses(body: &[u8], context: &Context) -> Result<Call> {
    respond(body, context, None)
}

/// Like [`responses`], but the request may refer to items in `store`. The answer's items are kept there too, unless the
/// request says `"store": false`.
pub fn responses_with_store(body: &[u8], context: &Context, store: &ItemStore) -> Result<Call> {
    respond(body, context, Some(store))
}

/// Reads a request to `POST /v1/responses/input_tokens`: what to count, and what was left out of it.
pub fn input_tokens(body: &[u8], context: &Context) -> Result<(Request, Vec<Warning>)> {
    let read = request::read(body, context, None)?;
    Ok((Request { model: read.target.model, ..read.request }, read.target.warnings))
}

/// The JSON body that answers [`input_tokens`].
pub fn input_tokens_body(count: TokenCount, warnings: &[Warning]) -> Vec<u8> {
    write::to_vec(&record! {
        "object": "response.input_tokens",
        "input_tokens": count.tokens,
        "estimated"?: count.estimated.then_some(true),
        "warnings"?: any(warnings),
    })
}

/// Reads a request to `POST /v1/responses/compact`. The model is asked for a summary, which the client gets as a
/// `compaction` item.
pub fn compact(body: &[u8], context: &Context) -> Result<Call> {
    let mut read = request::read(body, context, None)?;
    compaction::ask(&mut read.request);
    let retained = compaction::retained(body, context.stamp)?;
    let form = Form::json(move |turn, out| compaction::write(turn, &retained, out));
    Ok(read.target.call(Job::Text(read.request), read.session, form))
}

fn respond(body: &[u8], context: &Context, store: Option<&ItemStore>) -> Result<Call> {
    let request::Read { mut request, target, session, output } = request::read(body, context, store)?;
    if output.compacts {
        compaction::ask(&mut request);
    }
    let form = if request.stream {
        Form::stream(Stream::new(output))
    } else {
        Form::json(move |turn, out| output.whole(turn, out))
    };
    Ok(target.call(Job::Text(request), session, form))
}

fn stateless(what: &str) -> Error {
    unsupported(format_args!("`{what}` is not supported: this provider keeps no state, so send the whole conversation"))
}
