//! A child process, with one message on each line.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, PipeReader};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::{Opened, Outgoing, Outlet, Queue};
use crate::mcp::fault::Fault;
use crate::mcp::inbox::{self, EDGE_BYTES, Inbox};
use crate::mcp::limits;
use crate::mcp::secrets::redact;
use crate::platform::{self, MINIMAL_VARIABLES, Receiver, Sender};
use crate::runtime::{Command, Task, lock, write_all};

const READ_BYTES: usize = 64 << 10;
const WIDE_PIPE_BYTES: usize = 1 << 20;
const MESSAGES_PER_WRITE: usize = 64;
const SHOWN_STDERR_BYTES: usize = 1000;
/// How long a server has to exit after its stdin is closed.
const FAREWELL: Duration = Duration::from_secs(2);
/// How long to go on reading after it has exited.
const LAST_WORDS: Duration = Duration::from_millis(100);

/// The end of what a server wrote to stderr, for errors.
#[derive(Clone, Default)]
struct Stderr(Arc<Mutex<VecDeque<u8>>>);

impl Stderr {
    async fn drain(self, pipe: PipeReader) -> io::Result<()> {
        let (mut pipe, mut chunk) = (platform::receiver(pipe)?, vec![0; 8 << 10]);
        while let count @ 1.. = pipe.read(&mut chunk).await? {
            let mut kept = lock(&self.0);
            kept.extend(&chunk[..count]);
            let excess = kept.len().saturating_sub(limits::SERVER_STDERR_BYTES);
            kept.drain(..excess);
        }
        Ok(())
    }

    /// Secrets are hidden before it is cut, since a part of one would not be found.
    fn tail(&self, secrets: &[String]) -> String {
        let text = redact(String::from_utf8_lossy(lock(&self.0).make_contiguous()).into_owned(), secrets);
        let start = text.ceil_char_boundary(text.len().saturating_sub(SHOWN_STDERR_BYTES));
        text[start..].trim_start_matches(|c: char| start > 0 && !c.is_whitespace()).trim().to_owned()
    }
}

/// A lone, short request is written by its caller, which saves an eighth of a small call.
struct Stdin {
    pipe: Weak<Sender>,
    /// A forked child must not write to its parent's server.
    owner: u32,
    queue: Arc<Queue>,
    /// The messages that are queued or half written, which no other may overtake.
    unwritten: Arc<Mutex<usize>>,
}

impl Outlet for Stdin {
    fn send(self: Arc<Self>, mut message: Outgoing) -> Option<BoxFuture<'static, ()>> {
        message.body.push(b'\n');
        let mut unwritten = lock(&self.unwritten);
        let is_direct = *unwritten == 0 && self.owner == std::process::id() && self.queue.1.is_alone();
        if is_direct && self.pipe.upgrade().is_some_and(|pipe| platform::write_at_once(&pipe, &message.body)) {
            return None;
        }
        *unwritten += 1;
        drop(unwritten);
        self.queue.clone().send(message)
    }
}

/// Apart from reading, so that a server that stops reading cannot hold up answers or closing.
async fn write(
    pipe: Arc<Sender>,
    mut queue: mpsc::UnboundedReceiver<Outgoing>,
    unwritten: &Mutex<usize>,
    inbox: &Inbox,
) {
    let mut batch = Vec::new();
    while queue.recv_many(&mut batch, MESSAGES_PER_WRITE).await > 0 {
        let lines = batch.iter().map(|message| &*message.body).collect::<Vec<_>>().concat();
        if write_all(&pipe, &lines).await == Err(false) {
            batch.iter().for_each(|message| message.fail_unsent(inbox));
        }
        *lock(unwritten) -= batch.len();
        batch.clear();
    }
    inbox.closed().await;
}

/// Keeps only the two ends of a line that is too long, which say whose answer it is.
async fn skip(stdout: &mut BufReader<Receiver>, mut line: Vec<u8>, inbox: &Inbox) -> io::Result<()> {
    let head = String::from_utf8_lossy(&line[..EDGE_BYTES]).into_owned();
    if inbox::id_in(&head).is_some() {
        inbox.reject(&head, None, Fault::oversized());
    }
    loop {
        line.drain(..line.len().saturating_sub(EDGE_BYTES));
        if line.ends_with(b"\n") || stdout.take(READ_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            inbox.reject(&(head + &String::from_utf8_lossy(&line)), None, Fault::oversized());
            return Ok(());
        }
    }
}

async fn read(stdout: &mut BufReader<Receiver>, inbox: &Inbox) -> io::Result<()> {
    let mut line = Vec::new();
    loop {
        match stdout.take(limits::MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await? {
            0 => return Ok(()),
            1..=limits::MESSAGE_BYTES => inbox.deliver(&line, None),
            _ => skip(stdout, std::mem::take(&mut line), inbox).await?,
        }
        // A large answer crosses a pipe of the usual size in dozens of turns. Few servers get a wider one, since the
        // system limits how much one user's pipes may hold.
        if line.len() > 4 * READ_BYTES {
            platform::widen(stdout.get_ref(), WIDE_PIPE_BYTES);
        }
        line.clear();
        line.shrink_to(2 * WIDE_PIPE_BYTES);
    }
}

pub(super) fn open(inbox: &Arc<Inbox>, argv: &[String], env: &[(String, String)]) -> Result<Opened, Fault> {
    let (setup, config) = (&inbox.setup, &inbox.setup.config);
    let mut variables =
        vec![("CLAUDECODE".into(), "1".into()), ("CLAUDE_PROJECT_DIR".into(), setup.project().clone().into())];
    variables.extend(config.bundle.iter().flat_map(|bundle| bundle.variables()));
    variables.extend(
        env.iter().map(|(name, value)| (platform::variable_name(name).to_string_lossy().into_owned(), value.into())),
    );
    let is_passed = |name: &OsStr| !setup.has_minimal_env() || MINIMAL_VARIABLES.iter().any(|kept| name == *kept);
    let inherited = setup.environment().variables(config.origin.owner).filter(|(name, _)| is_passed(name)).collect();
    let command = Command { argv: argv.to_vec(), cwd: setup.project(), inherited, variables, merges_output: false };
    let unstarted = |error| Fault::Unsent(format!("{} cannot be started: {error}", config.definition["command"]));

    let (mut child, pipes) = command.spawn().map_err(unstarted)?;
    let stdin = Arc::new(platform::sender(pipes.stdin).map_err(unstarted)?);
    let mut stdout = BufReader::with_capacity(READ_BYTES, platform::receiver(pipes.stdout).map_err(unstarted)?);
    let stderr = Stderr::default();
    let mut draining = Task::start(stderr.clone().drain(pipes.stderr)).map_err(unstarted)?;
    let ((queue, queued), inbox, unwritten) = (Queue::open(inbox), inbox.clone(), Arc::default());
    let outlet = Arc::new(Stdin {
        pipe: Arc::downgrade(&stdin),
        owner: std::process::id(),
        queue,
        unwritten: Arc::clone(&unwritten),
    });
    let life = async move {
        tokio::select! {
            biased;
            () = write(stdin, queued, &unwritten, &inbox) => {}
            _ = read(&mut stdout, &inbox) => {}
            () = async { drop(child.wait().await); sleep(LAST_WORDS).await } => {}
            () = inbox.closed() => {}
        }
        if !inbox.is_closed() {
            drop(timeout(LAST_WORDS, &mut draining).await);
            let status = timeout(LAST_WORDS, child.wait()).await.ok().and_then(Result::ok);
            let cause = status.map_or("it closed the connection".into(), |status| format!("it ended ({status})"));
            inbox.close(Fault::Broken(match stderr.tail(&inbox.setup.config.secrets) {
                tail if tail.is_empty() => cause,
                tail => format!("{cause}; its last output was: {tail}"),
            }));
        }
        drop(timeout(FAREWELL, child.wait()).await);
        child.end().await;
        drop(draining);
    };
    Ok((outlet, Box::pin(life)))
}
