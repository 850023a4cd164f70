//! Signals, and waiting for a child without a SIGCHLD handler.
#![expect(unsafe_code, reason = "system calls on process ids")]

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, test_kill_process_group, waitpid};
use tokio::io::unix::AsyncFd;
use tokio::time::sleep;

const POLL: Duration = Duration::from_millis(5);

/// For our own thread: the host's signals go to the host's threads, and a write to a closed pipe only fails.
pub(crate) fn block_signals() {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises the set before it is read.
    unsafe {
        libc::sigfillset(signals.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}

/// Python, Node and Rust programs do.
pub(super) fn ignores_sigpipe() -> bool {
    let mut action = MaybeUninit::uninit();
    // SAFETY: without a new action it changes nothing, and fills in `action` if it succeeds.
    unsafe {
        libc::sigaction(libc::SIGPIPE, std::ptr::null(), action.as_mut_ptr()) == 0
            && action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

pub(crate) fn at_exit(function: extern "C" fn()) {
    // SAFETY: the C library runs it at exit, or before it unloads the code that it belongs to.
    unsafe { libc::atexit(function) };
}

/// Returns the signal that ended a process, if one did.
pub(crate) fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

pub(crate) fn kill_group(group: u32) {
    Pid::from_raw(group as i32).map(|group| kill_process_group(group, Signal::KILL));
}

/// Readable once the process has exited.
#[cfg(target_os = "linux")]
fn exit_notice(pid: Pid) -> Option<AsyncFd<OwnedFd>> {
    let descriptor = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()?;
    // SAFETY: the descriptor is owned, so it stays open for as long as it is registered.
    unsafe { AsyncFd::register_with_interest(descriptor, tokio::io::Interest::READABLE).ok() }
}

#[cfg(target_os = "macos")]
fn exit_notice(pid: Pid) -> Option<AsyncFd<OwnedFd>> {
    let exit = libc::kevent {
        ident: pid.as_raw_pid() as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: std::ptr::null_mut(),
    };
    // SAFETY: nobody else owns the descriptor, so it stays open while it is registered.
    // `kevent` reads one change, and is given no room to write events to.
    unsafe {
        let descriptor = libc::kqueue();
        let owned: OwnedFd = (descriptor >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(descriptor))?;
        // It fails for a process that has exited already.
        let is_watched = libc::kevent(descriptor, &exit, 1, std::ptr::null_mut(), 0, std::ptr::null()) == 0;
        is_watched.then(|| AsyncFd::register_with_interest(owned, tokio::io::Interest::READABLE).ok())?
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exit_notice(_: Pid) -> Option<AsyncFd<OwnedFd>> {
    None
}

/// The leader of a process group.
pub(crate) struct Process {
    pid: Pid,
    /// Once it is reaped. `Some(None)`: the host reaped it first, as one that ignores SIGCHLD does.
    status: Option<Option<ExitStatus>>,
}

impl Process {
    pub(super) fn new(pid: Pid) -> Self {
        Self { pid, status: None }
    }

    pub fn group(&self) -> u32 {
        self.pid.as_raw_pid() as u32
    }

    fn try_reap(&mut self) -> bool {
        if self.status.is_none() {
            self.status = match waitpid(Some(self.pid), WaitOptions::NOHANG) {
                Ok(ended) => ended.map(|(_, status)| Some(ExitStatus::from_raw(status.as_raw()))),
                Err(_) => Some(None),
            };
        }
        self.status.is_some()
    }

    /// Once it has none, the group's id may be another's.
    pub fn has_members(&mut self) -> bool {
        !self.try_reap() || test_kill_process_group(self.pid).is_ok()
    }

    /// For the leader alone.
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

    /// Asks the group to end, and gives whether anyone was there to ask.
    pub fn terminate(&mut self) -> bool {
        kill_process_group(self.pid, Signal::TERM).is_ok()
    }

    pub fn kill(&mut self) {
        kill_group(self.group());
    }
}
