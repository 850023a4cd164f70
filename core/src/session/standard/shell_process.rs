//! One bash process of the Bash tool, from its start to the end of its process group.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::limits;
use crate::platform::{self, Pipes, SYSTEM, System};
use crate::runtime::{Child, GROUP_POLL, LAST_WORDS, Lingering, PerProcess, Ticket, write_all};

/// The commands of one session that run on after their calls.
pub(super) struct BackgroundRuns {
    lingering: PerProcess<Lingering>,
    places: Arc<Semaphore>,
}

impl Default for BackgroundRuns {
    fn default() -> Self {
        Self { lingering: PerProcess::default(), places: Arc::new(Semaphore::new(limits::BACKGROUND_RUNS)) }
    }
}

impl BackgroundRuns {
    pub fn ticket(&self) -> Ticket {
        self.lingering.with(|own| own.ticket())
    }

    pub fn take_place(&self) -> Option<OwnedSemaphorePermit> {
        self.places.clone().try_acquire_owned().ok()
    }

    pub fn end(&self) {
        self.lingering.with(|own| own.begin_ending());
    }
}

/// The start and the end of a command's output.
#[derive(Default)]
pub(super) struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Excerpt {
    pub fn push(&mut self, bytes: &[u8]) {
        let half = limits::TOOL_OUTPUT_BYTES / 2;
        let (first, rest) = bytes.split_at(bytes.len().min(half - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        self.dropped += self.tail.drain(..self.tail.len().saturating_sub(half)).len();
    }

    pub fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head.extend(format!("\n[{} bytes are left out here.]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).trim_end_matches(['\r', '\n']).to_owned()
    }
}

/// Why [`ShellProcess::watch`] returned.
pub(super) enum End {
    Exited(ExitStatus),
    TimedOut,
    /// It has printed more than the limit.
    Flooded,
    /// The session or the workspace was closed.
    Closed,
}

/// Dropping it ends the whole process group. Its methods belong on the background thread.
pub(super) struct ShellProcess {
    child: Child,
    output: Stream,
    /// The driver writes the shell's last directory here.
    report: platform::Receiver,
    /// Those of the session and of the workspace.
    tickets: [Ticket; 2],
}

struct Stream {
    pipe: platform::Receiver,
    count: u64,
}

impl Stream {
    /// Passes the output on until the pipe is closed. Returns false if the flood limit came first.
    async fn copy(&mut self, keep: &mut impl FnMut(&[u8])) -> bool {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = self.pipe.read(&mut buffer).await {
            keep(&buffer[..length]);
            self.count += length as u64;
            if self.count > limits::FLOOD_BYTES {
                return false;
            }
        }
        true
    }
}

async fn closed([session, workspace]: &mut [Ticket; 2]) {
    tokio::select! {
        () = session.ended() => {}
        () = workspace.ended() => {}
    }
}

impl ShellProcess {
    /// Returns the script that bash is started with.
    ///
    /// It reads the rest from stdin, since arguments are limited in size and other users can see them. The command gets
    /// one pipe for both of its streams, and the real stderr is kept from it to report the last directory. `CDPATH` is
    /// unset because it would send a `cd` elsewhere than the rules were told.
    pub fn driver() -> String {
        let pwd = if SYSTEM == System::Windows { "pwd -W" } else { "pwd -P" };
        format!(
            "for __name in __setup __cwd __command; do IFS= read -r -d '' $__name || exit 126; done; \
             exec </dev/null 9>&2 2>&1; eval \"$__setup\" 9>&-; unset CDPATH __setup; cd -- \"$__cwd\" || exit 126; \
             unset OLDPWD; eval \"$__command\" 9>&-; \
             {{ __status=$?; set +ex; }} 2>/dev/null; builtin {pwd} >&9 2>/dev/null; builtin exit $__status"
        )
    }

    /// Hands the command to a process that runs the [`driver`](Self::driver).
    pub fn new((child, pipes, tickets): (Child, Pipes, [Ticket; 2]), script: Script) -> io::Result<Self> {
        let stdin = platform::sender(pipes.stdin)?;
        // It ends with the process at the latest, since the write then fails.
        tokio::spawn(async move { write_all(&stdin, &script.0).await });
        let output = Stream { pipe: platform::receiver(pipes.stdout)?, count: 0 };
        Ok(Self { child, output, report: platform::receiver(pipes.stderr)?, tickets })
    }

    /// Passes the output to `keep` until the shell exits or `limit` has passed. Unless it has exited, it still runs.
    pub async fn watch(&mut self, limit: Duration, mut keep: impl FnMut(&[u8])) -> io::Result<End> {
        let end = tokio::select! {
            biased;
            () = closed(&mut self.tickets) => return Ok(End::Closed),
            status = timeout(limit, self.child.wait()) => match status {
                Ok(status) => End::Exited(status?),
                Err(_) => return Ok(End::TimedOut),
            },
            false = self.output.copy(&mut keep) => return Ok(End::Flooded),
        };
        // What the command started with `&` may hold the pipe open for ever.
        drop(timeout(LAST_WORDS, self.output.copy(&mut keep)).await);
        Ok(end)
    }

    /// Returns the directory that the shell was in when it exited, unless the command left by `exit` or `exec`.
    pub async fn last_directory(&mut self) -> Option<PathBuf> {
        let mut buffer = vec![0; agentcore_policy::limits::PATH_BYTES + 1];
        let length = timeout(LAST_WORDS, self.report.read(&mut buffer)).await.ok()?.ok()?;
        let path = Path::new(str::from_utf8(&buffer[..length]).ok()?.strip_suffix('\n')?);
        path.is_absolute().then(|| path.to_owned())
    }

    /// Returns the id of the process group, if anything in it still runs.
    pub fn group(&mut self) -> Option<u32> {
        self.child.has_members().then(|| self.child.group())
    }

    pub async fn end(mut self) {
        self.child.end().await;
    }

    /// Lets the group run until it is done or the session ends. Its output goes to `file`, up to a limit.
    pub async fn run_on(mut self, mut file: Option<File>, _place: OwnedSemaphorePermit) {
        let mut append = |bytes: &[u8]| drop(file.as_mut().map(|file| file.write_all(bytes)));
        let mut room = limits::OUTPUT_BYTES;
        let mut keep = |bytes: &[u8]| match room.checked_sub(bytes.len()) {
            Some(left) => (append(bytes), room = left).0,
            None if std::mem::take(&mut room) > 0 => append(b"\n[The rest of the output is left out.]"),
            None => {}
        };
        let end = self.watch(limits::FOR_EVER, &mut keep).await;
        if let Ok(End::Exited(_)) = end {
            tokio::select! {
                () = closed(&mut self.tickets) => {}
                () = self.child.wait_for_group(GROUP_POLL) => {}
                false = self.output.copy(&mut keep) => {}
            }
        }
        self.child.end().await;
        let last_line = match end {
            Ok(End::Exited(status)) => format!("\n[The command ended with exit code {}.]\n", exit_code(status)),
            Ok(End::Flooded) => "\n[The command was stopped, since it printed too much.]\n".into(),
            _ => "\n[The command was stopped.]\n".into(),
        };
        append(last_line.as_bytes());
    }
}

/// What the driver reads from stdin.
pub(super) struct Script(Vec<u8>);

impl Script {
    /// A NUL ends each part, so any in `env_script` is dropped, as bash would drop it. `command` must hold none.
    pub fn new(env_script: &str, cwd: &Path, command: &str) -> Self {
        let env_script = env_script.replace('\0', "");
        let parts = [env_script.as_bytes(), cwd.as_os_str().as_encoded_bytes(), command.as_bytes(), b""];
        Self(parts.join(&0))
    }
}

/// Returns the code as a shell reports it, where a signal counts as 128 and its number.
pub(super) fn exit_code(status: ExitStatus) -> i32 {
    status.code().or_else(|| platform::signal_of(status).map(|signal| 128 + signal)).unwrap_or(1)
}
