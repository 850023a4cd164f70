//! Starts the processes of command hooks and inline shell, with the environment that they expect.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::handlers::Firing;
use crate::hooks::{self, CommandHandler, Ending, Exit, Hook};
use crate::platform::Pipes;
use crate::runtime::{Captured, Child, Command, shell};
use crate::session::Context;
use crate::source::Owner;
use crate::{bundle, platform};

/// A host that itself runs under Claude Code has these, and they are not about our hooks.
const WITHHELD_PREFIXES: &[&str] = &["OTEL_", "CLAUDE_PLUGIN_", "CLAUDE_EFFORT", "CLAUDE_ENV_FILE", "CLAUDE_SKILL_DIR"];

pub(in crate::session) struct Launch<'a> {
    pub argv: Vec<String>,
    pub cwd: &'a Path,
    pub owner: Owner,
    /// Besides those that every command gets.
    pub variables: Vec<(String, OsString)>,
    pub input: Arc<str>,
    pub timeout: Duration,
    pub merges_output: bool,
    pub is_background: bool,
}

impl Context {
    /// Returns `cwd`, or a folder to run in instead if `cwd` has been deleted.
    fn existing_directory(&self, cwd: &Path) -> PathBuf {
        let layout = &self.view.workspace.layout;
        let usual = [cwd, &layout.anchors.start].into_iter().chain(layout.repository.as_deref());
        usual
            .chain([&*layout.anchors.home])
            .find(|folder| folder.is_dir())
            .map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// Returns the function that starts a process with the environment that every command of this session gets.
    pub(in crate::session) fn spawner(
        &self,
        argv: Vec<String>,
        cwd: PathBuf,
        owner: Owner,
        own_variables: Vec<(String, OsString)>,
        merges_output: bool,
    ) -> impl FnOnce() -> io::Result<(Child, Pipes)> + use<> {
        let mut variables = vec![
            ("CLAUDECODE".into(), "1".into()),
            ("CLAUDE_CODE_CHILD_SESSION".into(), "1".into()),
            ("CLAUDE_CODE_SESSION_ID".into(), self.session.id().into()),
            ("CLAUDE_PID".into(), std::process::id().to_string().into()),
            ("CLAUDE_PROJECT_DIR".into(), self.view.start().into()),
        ];
        variables
            .extend(self.session.options().effort.map(|effort| ("CLAUDE_EFFORT".into(), effort.to_string().into())));
        variables.extend(own_variables);
        let environment = self.view.snapshot.environment.clone();
        move || {
            let is_withheld = |name: &[u8]| WITHHELD_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
            let inherited = environment.variables(owner).filter(|(name, _)| !is_withheld(name.as_encoded_bytes()));
            Command { argv, cwd: &cwd, inherited: inherited.collect(), variables, merges_output }.spawn()
        }
    }

    /// The process starts now if there is room. The future, which belongs on the background thread, sees it to its end.
    pub(in crate::session) fn launch(
        &self,
        launch: Launch<'_>,
    ) -> io::Result<impl Future<Output = io::Result<Captured>> + use<>> {
        let (workspace, cwd) = (&self.view.workspace, self.existing_directory(launch.cwd));
        let argv = workspace.options.hooks.wrapper.iter().cloned().chain(launch.argv).collect();
        let spawn = self.spawner(argv, cwd, launch.owner, launch.variables, launch.merges_output);
        let (room, ticket) = (workspace.room.with(|room| room.clone()), workspace.lingering.with(|own| own.ticket()));
        room.run(launch.is_background, spawn, launch.input, launch.timeout, ticket)
    }

    /// Starts a command hook now. The future, which belongs on the background thread, gives how it ended.
    pub(in crate::session) fn start_command(
        &self,
        hook: &Arc<Hook>,
        handler: &CommandHandler,
        firing: &Firing<'_>,
        timeout: Duration,
    ) -> io::Result<impl Future<Output = Ending> + use<>> {
        let (bundle, environment) = (hook.bundle.as_deref(), &self.view.snapshot.environment);
        let argv = match &handler.args {
            // Placeholders are left to the shell, so that no path is ever read as shell text.
            None if handler.uses_powershell => shell::powershell(&handler.command, environment, hook.origin.owner),
            None => shell::default(&handler.command, environment, hook.origin.owner),
            Some(args) => {
                let expand =
                    |word: &String| bundle::expand(word, |name| bundle::placeholder(name, self.view.start(), bundle));
                [&handler.command].into_iter().chain(args).map(expand).collect()
            }
        };
        let inbox = self.session.0.family.inbox.clone();
        let has_env_file = hook.event.sets_environment()
            && (handler.args.is_some() || (!handler.uses_powershell && platform::has_posix_shell()));
        let env_file = has_env_file.then(|| inbox.env_script.open(hook, firing.subject)).transpose()?;
        let mut variables: Vec<_> = bundle.iter().flat_map(|bundle| bundle.variables()).collect();
        variables.extend(env_file.as_ref().map(|file| ("CLAUDE_ENV_FILE".into(), file.path().into())));
        variables.extend(firing.input["effort"]["level"].as_str().map(|level| ("CLAUDE_EFFORT".into(), level.into())));
        let told = firing.input["cwd"].as_str().map_or(self.view.cwd(), Path::new);
        let (cwd, input) = (self.hook_directory.as_deref().unwrap_or(told), firing.line());
        let running = self.launch(Launch {
            argv,
            cwd,
            owner: hook.origin.owner,
            variables,
            input,
            timeout,
            merges_output: false,
            is_background: hook.is_detached(),
        })?;
        let anchors = &self.view.workspace.layout.anchors;
        let guard = hook.event.is_guard().then(|| (hook.clone(), anchors.clone(), self.existing_directory(cwd)));
        Ok(async move {
            let mut ending = ending(running.await, timeout);
            if let (Ending::Exited(exit), Some((hook, anchors, cwd))) = (&mut ending, guard) {
                exit.missing_script = hooks::missing_script(&hook, exit, &anchors, &cwd);
            }
            match env_file.filter(|_| matches!(ending, Ending::Exited(_))).map(|file| inbox.env_script.close(file)) {
                Some(Err(error)) => Ending::Failed(format!("its CLAUDE_ENV_FILE cannot be read: {error}")),
                _ => ending,
            }
        })
    }
}

fn ending(result: io::Result<Captured>, timeout: Duration) -> Ending {
    match result {
        Ok(Captured { status, stdout, stderr, has_overflowed, is_unfinished }) => match status.code() {
            Some(code) => {
                Ending::Exited(Exit { code, stdout, stderr, has_overflowed, is_unfinished, missing_script: None })
            }
            None => Ending::Failed(format!("it was killed ({status})")),
        },
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Ending::TimedOut(timeout),
        Err(error) => Ending::Failed(error.to_string()),
    }
}
