//! Keys from the application's own store.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use napi_derive::napi;
use tokio::sync::{mpsc, oneshot};
use tolmach_bindings::{
    read_key,
    tolmach::{Error, ErrorCode, KeySource, Result, Secret, async_trait},
};

use crate::pending::Pending;

/// A source of keys, and the requests that JavaScript must answer for it. They end when the source is dropped.
pub fn channel() -> (Arc<dyn KeySource>, Pending) {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let requests = stream::poll_fn(move |context| receiver.poll_recv(context));
    (Arc::new(AskJavaScript(sender)), Pending::many(requests.map(Ok)))
}

#[napi]
pub struct KeyRequest(Option<oneshot::Sender<Result<Secret>>>);

#[napi]
impl KeyRequest {
    #[napi]
    pub fn give(&mut self, key: String) {
        self.reply(read_key(&key));
    }

    #[napi]
    pub fn refuse(&mut self, why: String) {
        self.reply(Err(Error::new(ErrorCode::Auth, why)));
    }

    fn reply(&mut self, key: Result<Secret>) {
        // The call may have been cancelled meanwhile.
        self.0.take().and_then(|asker| asker.send(key).ok());
    }
}

struct AskJavaScript(mpsc::UnboundedSender<KeyRequest>);

#[async_trait]
impl KeySource for AskJavaScript {
    async fn key(&self) -> Result<Secret> {
        let (reply, key) = oneshot::channel();
        self.0.send(KeyRequest(Some(reply))).ok();
        key.await.map_err(|_| Error::new(ErrorCode::Auth, "the function for the key gave no answer"))?
    }
}
