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
}

impl Default for Room {
    fn default() -> Self {
        let [awaited, background] = [limits::AWAITED_COMMANDS, limits::BACKGROUND_COMMANDS].map(Semaphore::new);
        Self { awaited: awaited.into(), background: background.into() }
    }
}

impl Room {
    /// Calls `spawn` now if there is room. Otherwise the future, which belongs on the background thread, waits its
    /// turn, since giving up would skip a hook that blocks. Every holder has a timeout, and `limit` starts afterwards.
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
            Err(_) if is_background => {
                let count = limits::BACKGROUND_COMMANDS;
                return Err(io::Error::other(format!("{count} hooks run in the background already")));
            }
            Err(_) => Either::Right((places.clone().acquire_owned(), spawn)),
        };
        Ok(async move {
            let (_place, (child, pipes)) = match start {
                Either::Left(started) => started,
                Either::Right((place, spawn)) => tokio::select! {
                    biased;
                    () = ticket.ended() => return Err(io::Error::other("the workspace was closed")),
                    place = place => (place.map_err(io::Error::other)?, spawn()?),
                },
            };
            capture(child, pipes, input, limit, ticket).await
        })
    }
}
