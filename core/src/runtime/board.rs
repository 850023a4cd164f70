//! Where the background thread leaves notices, since it may not call the host.

use std::collections::VecDeque;

use tokio::sync::watch;

use crate::limits;
use crate::wire::Notice;

#[derive(Default)]
struct Log {
    /// How many were ever posted.
    count: u64,
    latest: VecDeque<Notice>,
}

/// Each reader keeps its own count of what it has seen. Clones are handles to the same board.
#[derive(Clone, Default)]
pub(crate) struct Board(watch::Sender<Log>);

impl Board {
    pub fn post(&self, notice: Notice) {
        self.0.send_modify(|log| {
            if log.latest.len() == limits::NOTICES {
                log.latest.pop_front();
            }
            log.latest.push_back(notice);
            log.count += 1;
        });
    }

    /// Wakes those who wait on a board with one reader.
    pub fn nudge(&self) {
        self.0.send_modify(|log| log.count += 1);
    }

    pub fn count(&self) -> u64 {
        self.0.borrow().count
    }

    /// Those after the first `seen`, which it then raises.
    pub fn read(&self, seen: &mut u64) -> Vec<Notice> {
        let log = self.0.borrow();
        let unseen = log.count - std::mem::replace(seen, log.count);
        log.latest.iter().skip(log.latest.len().saturating_sub(unseen as usize)).cloned().collect()
    }

    /// For a board with one reader.
    pub fn take(&self) -> Vec<Notice> {
        let mut taken = VecDeque::new();
        self.0.send_if_modified(|log| {
            taken = std::mem::take(&mut log.latest);
            false
        });
        taken.into()
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().latest.is_empty()
    }

    pub async fn until_past(&self, seen: u64) {
        drop(self.0.subscribe().wait_for(|log| log.count > seen).await);
    }
}
