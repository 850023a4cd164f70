//! Starts the processes of command hooks and inline shell, with the environment that they expect.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::Context;
use crate::bundle::{self, Bundle};
use crate::hooks::{CommandHandler, Ending, Exit, Hook};
use crate::runtime::{self, Captured, Command};
use crate::source::Owner;

/// A host that itself runs under Claude Code has these, and they are not about our hooks.
const WITHHELD_PREFIXES: &[&str] = &["OTEL_", "CLAUDE_PLUGIN_", "CLAUDE_ENV_FILE", "CLAUDE_SKILL_DIR"];

pub(super) struct Launch<'a> {
    pub argv: Vec<String>,
    pub cwd: &'a Path,
    pub owner: Owner,
    pub bundle: Option<&'a Bundle>,
    pub input: Arc<str>,
    pub timeout: Duration,
    pub merges_output: bool,
}

pub(super) fn shell(program: &str, uses_powershell: bool, text: &str) -> Vec<String> {
    let words: &[&str] = if uses_powershell {
        &["pwsh", "-NoProfile", "-NonInteractive", "-Command", text]
    } else {
        &[program, "-c", text]
    };
    words.iter().map(|&word| word.to_owned()).collect()
}

impl Context {
    /// The process starts now. The future, which belongs on the background thread, sees it to its end.
    pub(super) fn launch(&self, launch: Launch<'_>) -> io::Result<impl Future<Output = io::Result<Captured>> + use<>> {
        let anchors = &self.view.workspace.layout.anchors;
        let cwd = [launch.cwd, &anchors.start, &anchors.home]
            .into_iter()
            .find(|folder| folder.is_dir())
            .unwrap_or(Path::new("/"));
        let mut variables = vec![
            ("CLAUDECODE".into(), "1".into()),
            ("CLAUDE_CODE_CHILD_SESSION".into(), "1".into()),
            ("CLAUDE_CODE_SESSION_ID".into(), self.session.id().into()),
            ("CLAUDE_PID".into(), std::process::id().to_string().into()),
            ("CLAUDE_PROJECT_DIR".into(), anchors.start.clone().into()),
        ];
        variables.extend(launch.bundle.iter().flat_map(|bundle| bundle.variables()));
        let is_withheld = |name: &[u8]| WITHHELD_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
        let inherited = self
            .view
            .snapshot
            .environment
            .variables(launch.owner)
            .filter(|(name, _)| !is_withheld(name.as_encoded_bytes()));
        let command = Command {
            argv: launch.argv,
            cwd,
            inherited: inherited.collect(),
            variables,
            merges_output: launch.merges_output,
        };
        let ticket = self.view.workspace.lingering.with(|lingering| lingering.ticket());
        let (child, pipes) = command.spawn()?;
        Ok(runtime::capture(child, pipes, launch.input, launch.timeout, ticket))
    }

    /// Starts a command hook now; the future gives how it ended.
    pub(super) fn start_hook(
        &self,
        hook: &Hook,
        handler: &CommandHandler,
        cwd: &Path,
        input: Arc<str>,
    ) -> impl Future<Output = Ending> + use<> {
        let bundle = hook.bundle.as_deref();
        let argv = match &handler.args {
            // Placeholders are left to the shell, so that no path is ever read as shell text.
            None => shell("/bin/sh", handler.uses_powershell, &handler.command),
            Some(args) => {
                let expand =
                    |word: &String| bundle::expand(word, |name| bundle::placeholder(name, self.view.start(), bundle));
                [&handler.command].into_iter().chain(args).map(expand).collect()
            }
        };
        let launch =
            Launch { argv, cwd, owner: hook.origin.owner, bundle, input, timeout: hook.timeout, merges_output: false };
        let task = self.launch(launch).and_then(|running| match handler.is_background {
            true => runtime::detach(running).map(|()| None),
            false => runtime::Task::start(running).map(Some),
        });
        async move {
            match task {
                Ok(Some(task)) => ending(task.await.flatten()),
                Ok(None) => Ending::Detached,
                Err(error) => Ending::Failed(format!("it cannot be started: {error}")),
            }
        }
    }
}

fn ending(result: io::Result<Captured>) -> Ending {
    match result {
        Ok(Captured { status, stdout, stderr, has_overflowed, is_unfinished }) => match status.code() {
            Some(code) => Ending::Exited(Exit { code, stdout, stderr, has_overflowed, is_unfinished }),
            None => Ending::Failed(format!("it was killed ({status})")),
        },
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Ending::TimedOut,
        Err(error) => Ending::Failed(error.to_string()),
    }
}
