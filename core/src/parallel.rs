//! Spreads file reads over a few threads, none of which outlives the call.

use std::thread;

const ITEMS_PER_THREAD: usize = 64;
const MAX_THREADS: usize = 8;

/// The result for each stretch of `items`, in order.
pub(crate) fn chunks<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    if items.len() <= ITEMS_PER_THREAD {
        return vec![work(items)];
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let (work, chunks) = (&work, items.chunks(items.len().div_ceil(threads)));
    thread::scope(|scope| {
        let start = |(index, chunk)| {
            (chunk, (index > 0).then(|| thread::Builder::new().spawn_scoped(scope, move || work(chunk)).ok()).flatten())
        };
        let started: Vec<_> = chunks.enumerate().map(start).collect();
        let finish = |(chunk, worker): (_, Option<thread::ScopedJoinHandle<'_, R>>)| {
            worker.and_then(|worker| worker.join().ok()).unwrap_or_else(|| work(chunk))
        };
        started.into_iter().map(finish).collect()
    })
}
