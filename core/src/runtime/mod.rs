//! Everything that waits runs on one background thread, started on first need. No host code ever runs on it.

mod blocking;
mod board;
mod capture;
pub(crate) mod http;
mod leftovers;
mod model;
mod network;
mod process;
mod room;
pub(crate) mod shell;
mod spawn;
mod turn;
mod watcher;
mod webhook;

use std::future::Future;
use std::io;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::task::{Context, Poll};
use std::time::Duration;

pub(crate) use blocking::{Cancellation, blocking};
pub(crate) use board::Board;
pub(crate) use capture::{Captured, GROUP_POLL, LAST_WORDS, Lingering, Ticket, capture, write_all};
pub(crate) use leftovers::ScratchFile;
pub(crate) use model::ModelClient;
pub use model::{ModelApi, Provider};
pub(crate) use network::Guarded;
pub use network::Network;
pub(crate) use process::Child;
pub(crate) use room::Room;
pub(crate) use spawn::Command;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
pub(crate) use turn::{Held, Turn, Waiter};
pub(crate) use watcher::Watcher;
pub(crate) use webhook::Webhooks;

use crate::platform::{self, Pipes};

/// What belongs to one process. After `fork` the child starts its own, and leaves its parent's alone.
#[derive(Default)]
struct Generation {
    pid: OnceLock<u32>,
    runtime: OnceLock<Runtime>,
    leftovers: Mutex<leftovers::Leftovers>,
    is_exiting: RwLock<bool>,
    forked: OnceLock<Box<Generation>>,
}

fn generation() -> &'static Generation {
    static FIRST: OnceLock<Generation> = OnceLock::new();
    let pid = std::process::id();
    let mut generation = FIRST.get_or_init(Generation::default);
    while *generation.pid.get_or_init(|| pid) != pid {
        generation = generation.forked.get_or_init(Box::default);
    }
    generation
}

fn runtime() -> io::Result<&'static Runtime> {
    let slot = &generation().runtime;
    if let Some(runtime) = slot.get() {
        return Ok(runtime);
    }
    // A second worker doubles the time of a small MCP call.
    let mut builder = Builder::new_multi_thread();
    let built = builder
        .worker_threads(1)
        .thread_name("agentcore")
        .on_thread_start(platform::block_signals)
        .enable_all()
        .build()?;
    if let Err(spare) = slot.set(built) {
        spare.shutdown_background();
    }
    runtime()
}

/// Starts work that nobody waits for.
pub(crate) fn detach(work: impl Future<Output: Send> + Send + 'static) -> io::Result<()> {
    runtime().map(|runtime| drop(runtime.spawn(work)))
}

/// A timer that can be awaited from any thread.
pub(crate) async fn sleep(duration: Duration) {
    drop(Task::run(async move { tokio::time::sleep(duration).await }).await);
}

/// `work` runs on the caller's thread, and gets a timer only once it has had to wait.
pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        result = work => Some(result),
        () = sleep(limit) => None,
    }
}

/// Work on the background thread, which can be awaited from any other. Dropping it cancels the work.
pub(crate) struct Task<T>(JoinHandle<T>);

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl Future<Output = T> + Send + 'static) -> io::Result<Self> {
        Ok(Self(runtime()?.spawn(work)))
    }

    pub async fn run(work: impl Future<Output = T> + Send + 'static) -> io::Result<T> {
        Self::start(work)?.await
    }
}

impl<T> Future for Task<T> {
    type Output = io::Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map_err(io::Error::other)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Holds processes or tasks. In a forked child they are the parent's, so it forgets them without closing them.
pub(crate) struct PerProcess<T: Default>(Mutex<(u32, T)>);

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Default> PerProcess<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new((std::process::id(), value)))
    }

    pub fn with<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        let (mut held, pid) = (lock(&self.0), std::process::id());
        if held.0 != pid {
            std::mem::forget(std::mem::replace(&mut *held, (pid, T::default())));
        }
        act(&mut held.1)
    }
}

impl<T: Default> Drop for PerProcess<T> {
    fn drop(&mut self) {
        self.with(|_| ());
    }
}

/// No lock is held across anything that could leave its data half changed, so poisoning means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
