//! A child that nothing outlives: not what it started, and not the host.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::leftovers::leftovers;
use crate::platform::Process;

/// Between asking a group to end and killing it.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// A process and its group. Dropping it ends them both.
pub(crate) struct Child {
    process: Option<Process>,
    /// The group is empty, so its id may be another's.
    is_gone: bool,
}

impl Child {
    pub(super) fn new(process: Process) -> Self {
        leftovers().groups.insert(process.group());
        Self { process: Some(process), is_gone: false }
    }

    fn process(&mut self) -> &mut Process {
        self.process.as_mut().expect("only `drop` takes it")
    }

    pub fn group(&mut self) -> u32 {
        self.process().group()
    }

    fn forget(&mut self) {
        self.is_gone = true;
        leftovers().groups.remove(&self.process().group());
    }

    /// Whether the process, or anything that it started in its group, still runs.
    pub fn has_members(&mut self) -> bool {
        if !self.is_gone && !self.process().has_members() {
            self.forget();
        }
        !self.is_gone
    }

    /// On the background thread only, as are the two below.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process().wait().await
    }

    pub async fn wait_for_group(&mut self, poll: Duration) {
        drop(self.wait().await);
        while self.has_members() {
            sleep(poll).await;
        }
    }

    pub async fn end(&mut self) {
        if self.has_members() && self.process().terminate() && timeout(GRACE, self.wait_for_group(POLL)).await.is_err()
        {
            self.process().kill();
            drop(timeout(GRACE, self.wait()).await);
        }
        self.forget();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // In a forked child it is not listed, and stays the parent's.
        if self.is_gone || !leftovers().groups.contains(&self.process().group()) || !self.has_members() {
            return;
        }
        let Ok(runtime) = super::runtime() else { return self.process().kill() };
        let mut orphan = Self { process: self.process.take(), is_gone: false };
        runtime.spawn(async move { orphan.end().await });
    }
}
