//! Spreads file reads over a few threads, none of which outlives the call.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Fewer are done before another thread has started.
const ITEMS_PER_THREAD: usize = 32;
/// Threads take this many at a time, so that none waits long for one that started late.
const STRETCH: usize = 16;
const MAX_THREADS: usize = 8;

/// What `work` gives for the items, in their order.
pub(crate) fn filter_map<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> Option<R> + Sync,
) -> impl Iterator<Item = R> {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    let next = AtomicUsize::new(0);
    let take_stretch = || {
        let number = next.fetch_add(1, Ordering::Relaxed);
        let stretch = items.chunks(STRETCH).nth(number)?;
        let mut results = Vec::with_capacity(stretch.len());
        results.extend(stretch.iter().filter_map(&work));
        Some((number, results))
    };
    let share = || std::iter::from_fn(take_stretch).collect::<Vec<_>>();
    let wanted = (items.len() / ITEMS_PER_THREAD).min(MAX_THREADS);
    let mut done = thread::scope(|scope| {
        let others = (1..wanted).take_while(|count| *count < *CORES);
        let others: Vec<_> = others.filter_map(|_| thread::Builder::new().spawn_scoped(scope, share).ok()).collect();
        let mut done = share();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(number, _)| *number);
    done.into_iter().flat_map(|(_, results)| results)
}
