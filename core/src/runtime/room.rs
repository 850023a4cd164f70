//! Bounds how many of a workspace's commands run at once.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::future::Either;
use tokio::sync::Semaphore;

use super::capture::Ticket;
use super::{Captured, Child, Pipes, capture};
use crate::limits;

/// Those in the background are counted apart, since they need never end, and must not keep a guard from starting.
#[derive(Clone)]
pub(crate) struct Room {
    awaited: Arc<Semaphore>,
    background: Arc<Semaphore>,
    /// For those that wait for a place in the background, since no caller is held up by them.
    queue: Arc<Semaphore>,
}

impl Default for Room {
    fn default() -> Self {
        let [awaited, background, queue] =
            [limits::AWAITED_COMMANDS, limits::BACKGROUND_COMMANDS, limits::QUEUED_COMMANDS]
                .map(|count| Arc::new(Semaphore::new(count)));
        Self { awaited, background, queue }
    }
}

impl Room {
    /// Calls `spawn` now if there is room. Otherwise the future, which belongs on the background thread, waits its
    /// turn, since giving up would skip a hook that blocks. `limit` starts afterwards.
    pub fn run<S: FnOnce() -> io::Result<(Child, Pipes)>>(
        &self,
        is_background: bool,
        spawn: S,
        input: Arc<str>,
        limit: Duration,
        mut ticket: Ticket,
    ) -> io::Result<impl Future<Output = io::Result<Captured>> + use<S>> {
        let places = if is_background { &self.background } else { &self.awaited };
        let start = match places.clone().try_acquire_owned() {
            Ok(place) => Either::Left((place, spawn()?)),
            Err(_) => {
                let full =
                    |_| io::Error::other(format!("{} hooks wait to run in the background", limits::QUEUED_COMMANDS));
                let seat = is_background.then(|| self.queue.clone().try_acquire_owned()).transpose().map_err(full)?;
                Either::Right((seat, places.clone().acquire_owned(), spawn))
            }
        };
        Ok(async move {
            let (_place, (child, pipes)) = match start {
                Either::Left(started) => started,
                Either::Right((_seat, place, spawn)) => tokio::select! {
                    biased;
                    () = ticket.ended() => return Err(io::Error::other("the workspace was closed")),
                    place = place => (place.map_err(io::Error::other)?, spawn()?),
                },
            };
            capture(child, pipes, input, limit, ticket).await
        })
    }
}
