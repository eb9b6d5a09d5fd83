//! The `openai` and `echo` components, over real sockets.

mod chat;
mod echo;
mod jobs;
mod presets;
mod quirks;

use tolmach::{Answer, Provider, Request, Result};
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::host_of;

/// What the caller gets when the vendor gives this reply.
async fn answer(reply: Reply) -> Result<Answer> {
    let vendor = MockVendor::replying([reply]);
    host_of("openai", &vendor.url()).await.generate(Request::prompt("Hi")).answer().await
}
