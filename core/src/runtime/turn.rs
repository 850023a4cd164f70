//! A lock for operations, whose holder may call the host.

use std::sync::Mutex;
use std::thread::{self, ThreadId};

use super::lock;

#[derive(Default)]
pub(crate) struct Turn {
    queue: futures::lock::Mutex<()>,
    holder: Mutex<Option<ThreadId>>,
}

impl Turn {
    /// A driver that blocks the holder's own thread would wait for ever, so it gets `None`.
    pub async fn take(&self, is_blocking: bool) -> Option<futures::lock::MutexGuard<'_, ()>> {
        if is_blocking && *lock(&self.holder) == Some(thread::current().id()) {
            return self.queue.try_lock();
        }
        let turn = self.queue.lock().await;
        *lock(&self.holder) = Some(thread::current().id());
        Some(turn)
    }
}
