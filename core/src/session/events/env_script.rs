//! What hooks write to `CLAUDE_ENV_FILE`, kept as shell code for the host to run before each Bash command.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::hooks::Hook;
use crate::runtime::{ScratchFile, lock};
use crate::session::Session;
use crate::{Event, files, limits};

/// One run's own file.
pub(in crate::session) struct EnvFile {
    file: ScratchFile,
    position: u64,
    hook: String,
    event: Event,
}

impl EnvFile {
    pub fn path(&self) -> &Path {
        self.file.path()
    }
}

struct Chunk {
    hook: String,
    event: Event,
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
}

impl EnvScript {
    pub fn open(&self, hook: &Hook) -> io::Result<EnvFile> {
        let (position, name) =
            (self.opened.fetch_add(1, Ordering::Relaxed), format!("{} {}", hook.origin, hook.digest()));
        Ok(EnvFile { file: ScratchFile::new(".sh")?, position, hook: name, event: hook.event })
    }

    /// The text replaces each earlier one of the same hook that did nothing else, so that it does not pile up.
    pub fn close(&self, EnvFile { file, position, hook, event }: EnvFile) -> io::Result<()> {
        let text = files::read_text(file.path(), limits::ENV_SCRIPT_BYTES)?.unwrap_or_default();
        if text.trim().is_empty() {
            return Ok(());
        }
        let (mut chunks, repeated): (_, HashSet<_>) = (lock(&self.chunks), effects(&text).collect());
        chunks.retain(|&at, old| {
            at > position || old.hook != hook || !effects(&old.text).all(|effect| repeated.contains(effect))
        });
        chunks.insert(position, Chunk { hook, event, text: format!("{}\n", text.trim_end_matches('\n')) });
        while chunks.values().map(|chunk| chunk.text.len()).sum::<usize>() > limits::ENV_SCRIPT_BYTES + 1 {
            chunks.pop_first();
        }
        Ok(())
    }

    /// What was set for one directory does not hold in the next.
    pub fn leave_directory(&self) {
        lock(&self.chunks).retain(|_, chunk| !matches!(chunk.event, Event::CwdChanged | Event::FileChanged));
    }
}

impl Session {
    /// Shell code to run before each Bash command: the settings' `env`, and what hooks have written to `CLAUDE_ENV_FILE`.
    /// It is not saved, since it may hold secrets; SessionStart writes it again.
    pub fn env_script(&self) -> String {
        let mut script = self.0.family.workspace.current().snapshot.environment.exports();
        script.extend(lock(&self.0.family.inbox.env_script.chunks).values().map(|chunk| &*chunk.text));
        script
    }
}
