//! Waiting for a child and ending its process group, without a SIGCHLD handler.
#![expect(unsafe_code, reason = "system calls on process ids")]

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use libc::pid_t;
use tokio::io::unix::AsyncFd;
use tokio::time::{sleep, timeout};

use super::leftovers::leftovers;

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// For our own thread: the host's signals go to the host's threads, and a write to a closed pipe only fails.
pub(super) fn block_signals() {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises the set before it is read.
    unsafe {
        libc::sigfillset(signals.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}

/// Python, Node and Rust programs do.
pub(crate) fn ignores_sigpipe() -> bool {
    let mut action = MaybeUninit::uninit();
    // SAFETY: without a new action it changes nothing, and fills in `action` if it succeeds.
    unsafe {
        libc::sigaction(libc::SIGPIPE, std::ptr::null(), action.as_mut_ptr()) == 0
            && action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

pub(super) fn at_exit(function: extern "C" fn()) {
    // SAFETY: the C library runs it at exit, or before it unloads the code that it belongs to.
    unsafe { libc::atexit(function) };
}

/// Whether the group has a member.
pub(super) fn signal_group(group: pid_t, signal: libc::c_int) -> bool {
    // SAFETY: it takes no pointer.
    unsafe { libc::killpg(group, signal) == 0 }
}

#[cfg(target_os = "linux")]
fn exit_notice(pid: pid_t) -> Option<AsyncFd<OwnedFd>> {
    // SAFETY: the call takes no pointer, and a result that is not negative is a descriptor that nobody else owns,
    // so it stays open for as long as it is registered.
    unsafe {
        let descriptor = libc::syscall(libc::SYS_pidfd_open, pid, 0);
        let owned: OwnedFd =
            (descriptor >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(descriptor as libc::c_int))?;
        AsyncFd::register_with_interest(owned, tokio::io::Interest::READABLE).ok()
    }
}

#[cfg(not(target_os = "linux"))]
fn exit_notice(_: pid_t) -> Option<AsyncFd<OwnedFd>> {
    None
}

/// A process and its group. Dropping it ends them both.
pub(crate) struct Child {
    pid: pid_t,
    /// Once it is reaped. `Some(None)`: the host reaped it first, as one that ignores SIGCHLD does.
    status: Option<Option<ExitStatus>>,
    /// The group is empty, so its id may be another's.
    is_gone: bool,
}

impl Child {
    pub(super) fn new(pid: pid_t) -> Self {
        leftovers().groups.insert(pid);
        Self { pid, status: None, is_gone: false }
    }

    fn try_reap(&mut self) -> bool {
        if self.status.is_none() {
            let mut status = 0;
            // SAFETY: `status` is a valid place to write to.
            self.status = match unsafe { libc::waitpid(self.pid, &mut status, libc::WNOHANG) } {
                0 => None,
                -1 => Some(None),
                _ => Some(Some(ExitStatus::from_raw(status))),
            };
        }
        self.status.is_some()
    }

    /// Whether the process, or anything that it started in its group, still runs.
    pub fn has_members(&mut self) -> bool {
        if !self.is_gone && self.try_reap() && !signal_group(self.pid, 0) {
            self.is_gone = true;
            leftovers().groups.remove(&self.pid);
        }
        !self.is_gone
    }

    /// On the background thread only, as are the two below.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        if self.status.is_none()
            && let Some(exit) = exit_notice(self.pid)
        {
            drop(exit.readable().await);
        }
        while !self.try_reap() {
            sleep(POLL).await;
        }
        self.status.flatten().ok_or_else(|| io::Error::other("its exit status was lost; does the host ignore SIGCHLD?"))
    }

    pub async fn wait_for_group(&mut self, poll: Duration) {
        drop(self.wait().await);
        while self.has_members() {
            sleep(poll).await;
        }
    }

    pub async fn end(&mut self) {
        if self.has_members()
            && signal_group(self.pid, libc::SIGTERM)
            && timeout(GRACE, self.wait_for_group(POLL)).await.is_err()
        {
            signal_group(self.pid, libc::SIGKILL);
            drop(timeout(GRACE, self.wait()).await);
        }
        self.is_gone = true;
        leftovers().groups.remove(&self.pid);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // In a forked child it is not listed, and stays the parent's.
        if self.is_gone || !leftovers().groups.contains(&self.pid) || !self.has_members() {
            return;
        }
        let Ok(runtime) = super::runtime() else {
            signal_group(self.pid, libc::SIGKILL);
            return;
        };
        let mut orphan = Self { pid: self.pid, status: self.status, is_gone: false };
        runtime.spawn(async move { orphan.end().await });
    }
}
