//! Carries a stream from the host's runtime to its reader.

use tokio::sync::{
    Mutex,
    mpsc::{self, Receiver, Sender},
};

use crate::{Result, runtime, task::AbortOnDrop};

/// A task and what it sends. The task waits for a slow reader, and ends when this is dropped.
pub struct Feed<T> {
    /// Readers take turns.
    receiver: Mutex<Receiver<T>>,
    task: AbortOnDrop,
}

impl<T: Send + 'static> Feed<T> {
    /// The task should get an item before it asks for room. Then a reader that keeps up never has to wake it.
    pub fn start<F>(produce: impl FnOnce(Sender<T>) -> F) -> Result<Self>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (sender, receiver) = mpsc::channel(1);
        let task = runtime()?.spawn(produce(sender));
        Ok(Self { receiver: Mutex::new(receiver), task: AbortOnDrop(task.abort_handle()) })
    }

    /// Nothing is lost if this is dropped while it waits.
    pub async fn next(&self) -> Option<T> {
        self.receiver.lock().await.recv().await
    }

    pub fn stop(&self) {
        self.task.0.abort();
    }
}
