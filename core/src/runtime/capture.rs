//! Runs a short-lived command to its end: feeds it, collects its output, and enforces its timeout.

use std::io::{self, PipeReader};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Child, Pipes};
use crate::{limits, platform};

/// How long to go on reading after the process has exited, if a child of it holds the pipes open.
pub(crate) const LAST_WORDS: Duration = Duration::from_millis(100);
pub(crate) const GROUP_POLL: Duration = Duration::from_millis(250);

pub(crate) struct Captured {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub has_overflowed: bool,
    /// A child of it still held a pipe open.
    pub is_unfinished: bool,
}

/// Ties commands, and what they leave in the background, to a workspace or a session.
#[derive(Clone)]
pub(crate) struct Lingering(watch::Sender<bool>);

impl Default for Lingering {
    fn default() -> Self {
        Self(watch::channel(false).0)
    }
}

impl Lingering {
    /// Ends them all, and waits for that.
    pub async fn end(&self) {
        self.begin_ending();
        self.until_empty().await;
    }

    /// Ends them all, and does not wait.
    pub fn begin_ending(&self) {
        self.0.send_replace(true);
    }

    pub async fn until_empty(&self) {
        self.0.closed().await;
    }

    pub fn ticket(&self) -> Ticket {
        Ticket(self.0.subscribe())
    }
}

/// Held for as long as a command's group may have a member.
pub(crate) struct Ticket(watch::Receiver<bool>);

impl Ticket {
    /// When its owner is closed or dropped.
    pub async fn ended(&mut self) {
        drop(self.0.wait_for(|is_ended| *is_ended).await);
    }
}

/// Keeps up to the limit, and drains the rest so that the writer does not stall.
async fn collect(pipe: PipeReader, kept: &mut Vec<u8>) -> io::Result<()> {
    let mut pipe = platform::receiver(pipe)?;
    (&mut pipe).take(limits::OUTPUT_BYTES as u64 + 1).read_to_end(kept).await?;
    if kept.len() > limits::OUTPUT_BYTES {
        tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await?;
    }
    Ok(())
}

/// After an error, gives whether any of it was written.
pub(crate) async fn write_all(pipe: &platform::Sender, bytes: &[u8]) -> Result<(), bool> {
    let mut written = 0;
    while written < bytes.len() {
        written += platform::write_some(pipe, &bytes[written..]).await.map_err(|_| written > 0)?;
    }
    Ok(())
}

async fn communicate(child: &mut Child, pipes: Pipes, input: &str) -> io::Result<Captured> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (status, is_unfinished) = {
        // A command need not read its input.
        let feed = async {
            write_all(&platform::sender(pipes.stdin)?, input.as_bytes()).await.ok();
            io::Result::Ok(())
        };
        let read = async { tokio::try_join!(collect(pipes.stdout, &mut stdout), collect(pipes.stderr, &mut stderr)) };
        let exit = child.wait();
        tokio::pin!(feed, read, exit);
        let (mut is_fed, mut is_read) = (false, false);
        let status = loop {
            tokio::select! {
                biased;
                fed = &mut feed, if !is_fed => is_fed = fed.map(|()| true)?,
                read = &mut read, if !is_read => is_read = read.map(|_| true)?,
                status = &mut exit => break status?,
            }
        };
        (status, !is_read && timeout(LAST_WORDS, read).await.ok().transpose()?.is_none())
    };
    let has_overflowed = stdout.len().max(stderr.len()) > limits::OUTPUT_BYTES;
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Captured { status, stdout, stderr, has_overflowed, is_unfinished })
}

/// On the background thread only. A timeout is `ErrorKind::TimedOut`, and ends the whole group.
pub(crate) async fn capture(
    mut child: Child,
    pipes: Pipes,
    input: Arc<str>,
    limit: Duration,
    mut ticket: Ticket,
) -> io::Result<Captured> {
    let result = tokio::select! {
        biased;
        result = timeout(limit, communicate(&mut child, pipes, &input)) => result.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())),
        () = ticket.ended() => Err(io::Error::other("the workspace was closed")),
    };
    if child.has_members() {
        let may_linger = result.is_ok();
        tokio::spawn(async move {
            tokio::select! {
                () = child.wait_for_group(GROUP_POLL), if may_linger => {}
                () = ticket.ended(), if may_linger => {}
                else => {}
            }
            child.end().await;
            drop(ticket);
        });
    }
    result
}
