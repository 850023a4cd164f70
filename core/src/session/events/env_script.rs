//! What hooks write to `CLAUDE_ENV_FILE`, kept as shell code for the host to run before each Bash command.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::hooks::Hook;
use crate::platform::SYSTEM;
use crate::runtime::{ScratchFile, lock};
use crate::session::{Context, Session};
use crate::wire::{self, Notice, NoticeKind};
use crate::{Event, files, limits};

/// A hook that has exported variables, with the matcher's subject that it ran for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::session) struct Writer {
    event: Event,
    subject: String,
    digest: String,
}

/// One run's own file.
pub(in crate::session) struct EnvFile {
    file: ScratchFile,
    position: u64,
    hook: String,
    writer: Writer,
}

impl EnvFile {
    pub fn path(&self) -> &Path {
        self.file.path()
    }
}

struct Chunk {
    hook: String,
    writer: Writer,
    text: String,
}

/// For each line, the variable that it sets, or else the line itself.
fn effects(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(|line| line.strip_prefix("export ").and_then(|rest| rest.split_once('=')).map_or(line, |(name, _)| name))
}

#[derive(Default)]
pub(in crate::session) struct EnvScript {
    opened: AtomicU64,
    /// In the order in which the hooks started.
    chunks: Mutex<BTreeMap<u64, Chunk>>,
    /// The hooks that had exported variables when the session was saved, and have not run since.
    stale: Mutex<Vec<Writer>>,
}

impl EnvScript {
    pub fn open(&self, hook: &Hook, subject: &str) -> io::Result<EnvFile> {
        let (position, name) =
            (self.opened.fetch_add(1, Ordering::Relaxed), format!("{} {}", hook.origin, hook.digest()));
        let writer = Writer { event: hook.event, subject: subject.to_owned(), digest: hook.digest().clone() };
        Ok(EnvFile { file: ScratchFile::new(".sh")?, position, hook: name, writer })
    }

    /// The text replaces each earlier one of the same hook that did nothing else, so that it does not pile up.
    pub fn close(&self, EnvFile { file, position, hook, writer }: EnvFile) -> io::Result<()> {
        lock(&self.stale).retain(|stale| stale.digest != writer.digest);
        let text = files::read_text(file.path(), limits::ENV_SCRIPT_BYTES)?.unwrap_or_default();
        if text.trim().is_empty() {
            return Ok(());
        }
        let (mut chunks, repeated): (_, HashSet<_>) = (lock(&self.chunks), effects(&text).collect());
        chunks.retain(|&at, old| {
            at > position || old.hook != hook || !effects(&old.text).all(|effect| repeated.contains(effect))
        });
        chunks.insert(position, Chunk { hook, writer, text: format!("{}\n", text.trim_end_matches('\n')) });
        while chunks.values().map(|chunk| chunk.text.len()).sum::<usize>() > limits::ENV_SCRIPT_BYTES + 1 {
            chunks.pop_first();
        }
        Ok(())
    }

    /// What was set for one directory does not hold in the next.
    pub fn leave_directory(&self) {
        lock(&self.chunks).retain(|_, chunk| !matches!(chunk.writer.event, Event::CwdChanged | Event::FileChanged));
        lock(&self.stale).retain(|writer| writer.event != Event::CwdChanged);
    }

    /// Returns the hooks that a resumed session must run again. Setup and FileChanged tell of things that happen once.
    pub fn writers(&self) -> Vec<Writer> {
        let mut writers = lock(&self.stale).clone();
        for chunk in lock(&self.chunks).values() {
            if matches!(chunk.writer.event, Event::SessionStart | Event::CwdChanged) && !writers.contains(&chunk.writer)
            {
                writers.push(chunk.writer.clone());
            }
        }
        writers
    }

    pub fn expect(&self, writers: Vec<Writer>) {
        *lock(&self.stale) = writers;
    }

    pub fn is_stale(&self) -> bool {
        !lock(&self.stale).is_empty()
    }
}

impl Context {
    /// Runs the hooks again that had exported variables before the session was saved. A failure comes as a notice.
    pub(in crate::session) async fn restore_variables(&self) {
        let inbox = &self.session.0.family.inbox;
        let writers = lock(&inbox.env_script.stale).clone();
        for writer in writers {
            let mut selected = self.view.select(writer.event, &writer.subject, || None);
            selected.retain(|own| *own.hook.digest() == writer.digest);
            let cwd = self.view.cwd().to_string_lossy();
            let fields = match writer.event {
                Event::CwdChanged => wire::object([("old_cwd", (*cwd).into()), ("new_cwd", (*cwd).into())]),
                _ => wire::object([("source", "resume".into())]),
            };
            let failures =
                self.run(writer.event, &writer.subject, selected, fields, &mut Vec::new()).await.outcome.failures;
            if let Some(failure) = failures.first() {
                inbox.board.post(Notice { failures: failures.clone(), ..Notice::new(NoticeKind::Hook, &failure.hook) });
            }
            lock(&inbox.env_script.stale).retain(|stale| *stale != writer);
        }
    }
}

impl Session {
    /// Shell code to run before each Bash command: the settings' `env`, what hooks have written to `CLAUDE_ENV_FILE`,
    /// and the plugins' `bin` folders for the `PATH`.
    ///
    /// It may hold secrets, so it is not saved. A resumed session runs those hooks again before it decides a command.
    pub fn env_script(&self) -> String {
        let snapshot = self.0.family.workspace.current().snapshot.clone();
        let mut script = snapshot.environment.exports();
        script.extend(lock(&self.0.family.inbox.env_script.chunks).values().map(|chunk| &*chunk.text));
        script.extend(snapshot.plugins.iter().filter_map(|plugin| append_to_path(&snapshot.bin_of(plugin)?)));
        script
    }
}

/// The folder comes last, so that a plugin cannot stand in for a program such as `ls` that runs without approval.
fn append_to_path(folder: &Path) -> Option<String> {
    let folder = SYSTEM.to_posix(folder.to_str()?);
    let quoted = shlex::try_quote(&folder).ok().filter(|_| !folder.contains(':'))?;
    Some(format!("export PATH=\"${{PATH:+$PATH:}}\"{quoted}\n"))
}
