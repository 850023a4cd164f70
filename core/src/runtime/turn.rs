//! A lock for operations, whose holder may call the host.

use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::lock;

/// Who asks for a turn.
#[derive(Clone, Copy, Default)]
pub(crate) struct Waiter {
    /// Tells one operation from all others that are under way.
    pub operation: usize,
    /// Its driver blocks its thread while it waits.
    pub is_blocking: bool,
}

#[derive(Default)]
pub(crate) struct Turn {
    queue: futures::lock::Mutex<()>,
    holder: Mutex<Option<(ThreadId, usize)>>,
}

pub(crate) struct Held<'a> {
    turn: &'a Turn,
    _place: futures::lock::MutexGuard<'a, ()>,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        lock(&self.turn.holder).take();
    }
}

impl Turn {
    /// The holder's host code may be waiting for the waiter. So this gives `None` after `patience`, and at once to one
    /// that would block the holder's own thread.
    pub async fn take(&self, waiter: Waiter, patience: Duration) -> Option<Held<'_>> {
        let is_below = |(thread, operation)| thread == thread::current().id() && operation != waiter.operation;
        if waiter.is_blocking && lock(&self.holder).is_some_and(is_below) {
            return None;
        }
        let place = super::within(patience, self.queue.lock()).await?;
        *lock(&self.holder) = Some((thread::current().id(), waiter.operation));
        Some(Held { turn: self, _place: place })
    }
}
