//! Work that blocks, such as a search of the disk. It runs on a thread of its own, and is told when nobody waits for it.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Task;

/// Says whether the result of some blocking work is still wanted.
#[derive(Clone, Default)]
pub(crate) struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Fails once the work is cancelled.
    pub fn check(&self) -> io::Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(io::Error::other("the call was cancelled")) } else { Ok(()) }
    }

    /// Returns a reader that fails once the work is cancelled.
    pub fn guard<R: Read>(&self, reader: R) -> impl Read {
        Guarded(self, reader)
    }
}

struct Guarded<'a, R>(&'a Cancellation, R);

impl<R: Read> Read for Guarded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.check()?;
        self.1.read(buffer)
    }
}

struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

/// Runs `work` on another thread. Dropping the future cancels it, at the next point where it checks.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Cancellation) -> T + Send + 'static,
) -> io::Result<T> {
    let cancellation = Cancellation::default();
    let _guard = CancelOnDrop(cancellation.clone());
    Task(super::runtime()?.spawn_blocking(move || work(&cancellation))).await
}
