//! Bash: runs a command, and says what became of it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agentcore_policy::shell::{self, Setting};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;

use super::exit_meaning::{ExitMeaning, program};
use super::shell_process::{BackgroundRuns, End, Excerpt, Script, ShellProcess, exit_code};
use super::{Output, ToolOutcome};
use crate::platform::{Pipes, SYSTEM, System};
use crate::runtime::{self, Child, Task, Ticket};
use crate::{files, limits};

/// These programs print nothing when they succeed.
const SILENT: &[&str] = &["cd", "chmod", "chown", "cp", "export", "ln", "mkdir", "mv", "rm", "rmdir", "touch", "unset"];
/// What a shell reports for a command that SIGTERM has ended.
const TERMINATED: i32 = 143;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BashInput {
    command: String,
    timeout: Option<u64>,
    #[serde(default)]
    run_in_background: bool,
    #[serde(rename = "description")]
    _description: Option<String>,
    /// The rules have judged this field, and there is no sandbox yet for it to switch off.
    #[serde(rename = "dangerouslyDisableSandbox")]
    _leaves_sandbox: Option<bool>,
}

impl BashInput {
    pub fn check(&self) -> Result<(), String> {
        if self.command.trim().is_empty() || self.command.contains('\0') {
            return Err("`command` must be a command line, with no NUL in it.".into());
        }
        Ok(())
    }

    fn time_limit(&self) -> Duration {
        let given = self.timeout.filter(|&millis| millis > 0).map(Duration::from_millis);
        given.map_or(limits::BASH_TIMEOUT, |limit| limit.min(limits::LONGEST_BASH_TIMEOUT))
    }
}

/// What one call needs of its session.
pub(super) struct Shell<'a> {
    pub setting: Setting<'a>,
    pub env_script: String,
    pub background: &'a BackgroundRuns,
    /// A command that reaches its timeout may run on in the background.
    pub moves_to_background: bool,
    /// Makes an empty file that the model may read.
    pub create_output_file: &'a (dyn Fn() -> io::Result<PathBuf> + Sync),
    pub is_working_directory: &'a (dyn Fn(&Path) -> bool + Sync),
}

/// A command at the moment when its call stops waiting for it.
struct Watched {
    process: ShellProcess,
    end: End,
    output: String,
    last_directory: Option<PathBuf>,
}

impl Watched {
    async fn new(started: (Child, Pipes, [Ticket; 2]), script: Script, limit: Option<Duration>) -> io::Result<Self> {
        let (mut process, mut output) = (ShellProcess::new(started, script)?, Excerpt::default());
        let end = match limit {
            Some(limit) => process.watch(limit, |bytes| output.push(bytes)).await?,
            None => End::TimedOut,
        };
        let last_directory = if let End::Exited(_) = end { process.last_directory().await } else { None };
        Ok(Self { process, end, output: output.into_text(), last_directory })
    }
}

impl Shell<'_> {
    /// Returns the outcome, and the directory that the session is to move to. Dropping the future ends the command.
    pub async fn run(
        &self,
        input: BashInput,
        start: impl FnOnce() -> io::Result<(Child, Pipes, [Ticket; 2])>,
    ) -> (ToolOutcome, Option<PathBuf>) {
        let mut new_cwd = None;
        let outcome = self.try_run(&input, start, &mut new_cwd).await;
        (outcome.unwrap_or_else(|error| Err(format!("The command could not be run: {error}."))), new_cwd)
    }

    async fn try_run(
        &self,
        input: &BashInput,
        start: impl FnOnce() -> io::Result<(Child, Pipes, [Ticket; 2])>,
        new_cwd: &mut Option<PathBuf>,
    ) -> io::Result<ToolOutcome> {
        let place = self.background.take_place();
        if input.run_in_background && place.is_none() {
            return Err(io::Error::other(format!("{} commands are running already", limits::BACKGROUND_RUNS)));
        }
        let limit = (!input.run_in_background).then(|| input.time_limit());
        let script = Script::new(&self.env_script, self.setting.cwd, &input.command);
        let Watched { mut process, end, output, last_directory } =
            Task::run(Watched::new(start()?, script, limit)).await??;
        let cause = match (end, place) {
            (End::Exited(status), place) => {
                // What it started with `&` runs on, and nobody reads its output.
                if let Some(place) = place.filter(|_| process.group().is_some()) {
                    runtime::detach(process.run_on(None, place))?;
                }
                let notice = self.follow(last_directory, new_cwd);
                return Ok(self.report_exit(&input.command, exit_code(status), output, notice));
            }
            (End::TimedOut, Some(place)) if input.run_in_background || self.moves_to_background => {
                return self.move_to_background(process, place, output, limit).map(Ok);
            }
            (End::TimedOut, _) => format!("Command timed out after {}ms", input.time_limit().as_millis()),
            (End::Flooded, _) => format!("Command stopped after {} MiB of output", limits::FLOOD_BYTES >> 20),
            (End::Closed, _) => "Command stopped, since the session was closed".into(),
        };
        Task::run(process.end()).await?;
        Ok(Err(failure(TERMINATED, [&cause, &output])))
    }

    /// Takes the shell's last directory as the new one, or returns the notice that the `cd` was undone.
    fn follow(&self, last_directory: Option<PathBuf>, new_cwd: &mut Option<PathBuf>) -> Option<String> {
        let cwd = self.setting.cwd;
        let moved_to = last_directory.map(|last| files::resolve(&last)).filter(|last| *last != files::resolve(cwd))?;
        if !(self.is_working_directory)(&moved_to) {
            return Some(format!("Shell cwd was reset to {}", cwd.display()));
        }
        *new_cwd = Some(moved_to);
        None
    }

    fn report_exit(&self, command: &str, code: i32, output: String, notice: Option<String>) -> ToolOutcome {
        let (script, notice) = (shell::Script::bash(command, self.setting), notice.unwrap_or_default());
        let meaning = ExitMeaning::of(&script).filter(|_| code == 1);
        if code != 0 && meaning.is_none() {
            return Err(failure(code, [&output, &notice]));
        }
        let nothing = meaning.map_or("(Bash completed with no output)", |meaning| meaning.text);
        let text = join_lines([if output.is_empty() { nothing } else { &output }, &notice]);
        let is_silent = |command| program(command).is_some_and(|name| SILENT.contains(&name));
        let mut response = response(output, script.obstacle().is_none() && script.parts.iter().all(is_silent));
        if !notice.is_empty() {
            response["stderr"] = format!("\n{notice}").into();
        }
        if let Some(meaning) = meaning {
            response["returnCodeInterpretation"] = meaning.text.into();
            meaning.code.inspect(|code| response["exitMeaning"] = (*code).into());
        }
        Ok(Output::text(text, response))
    }

    /// What the command has printed so far stays out of the file, so that hooks can redact it.
    fn move_to_background(
        &self,
        mut process: ShellProcess,
        place: OwnedSemaphorePermit,
        output: String,
        waited: Option<Duration>,
    ) -> io::Result<Output> {
        let (path, group) = ((self.create_output_file)()?, process.group());
        runtime::detach(process.run_on(Some(File::options().append(true).open(&path)?), place))?;
        let id = format!("b{:.8}", uuid::Uuid::new_v4().simple().to_string());
        let lead = waited.map_or("The command runs".into(), |limit| {
            format!("The command did not end within {}ms, so it runs on", limit.as_millis())
        });
        let advice = group.filter(|_| SYSTEM != System::Windows).map(|id| format!(" To stop it, run `kill -- -{id}`."));
        let note = format!(
            "{lead} in the background, with the id {id}. From now on its output goes to {}, and a last line there will \
             say how it ended.{}",
            path.display(),
            advice.unwrap_or_default()
        );
        let text = join_lines([&note, &output]);
        let mut response = response(output, false);
        response["backgroundTaskId"] = id.into();
        response["backgroundOutputPath"] = path.to_string_lossy().into();
        waited.inspect(|limit| response["timedOutAfterMs"] = (limit.as_millis() as u64).into());
        Ok(Output::text(text, response))
    }
}

fn response(stdout: String, is_silent: bool) -> Value {
    json!({"stdout": stdout, "stderr": "", "interrupted": false, "isImage": false, "noOutputExpected": is_silent})
}

fn join_lines<const N: usize>(parts: [&str; N]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Returns the error's text, which loses its middle if it is long.
fn failure(code: i32, [first, second]: [&str; 2]) -> String {
    let text = join_lines([&format!("Exit code {code}"), first, second]);
    let half = limits::BASH_ERROR_CHARS / 2;
    let position = |found: Option<(usize, char)>| found.map(|(at, _)| at);
    match position(text.char_indices().nth(half)).zip(position(text.char_indices().nth_back(half - 1))) {
        Some((start, end)) if start < end => {
            let count = text[start..end].chars().count();
            format!("{}\n[{count} characters are left out here.]\n{}", &text[..start], &text[end..])
        }
        _ => text,
    }
}
