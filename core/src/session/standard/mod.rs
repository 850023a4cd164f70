//! The standard tools: Bash, Read, Write, Edit, Glob and Grep.
//!
//! This file hands each tool what it needs of the session. The tools themselves know nothing of sessions or hooks.

mod bash;
mod exit_meaning;
mod glob;
mod grep;
mod input;
mod names;
mod read;
mod shell_process;
mod text;
mod walk;
mod write;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use agentcore_policy::{Action, JudgedPath, Next, Permit, lower};
use serde_json::Value;

pub(super) use self::exit_meaning::ExitMeaning;
use self::input::Input;
pub use self::names::{StandardTool, StandardTools};
use self::shell_process::{BackgroundRuns, ShellProcess};
use self::walk::Search;
use super::calls::tools::Ran;
use super::view::View;
use super::{Context, Session};
use crate::runtime::{self, Cancellation, lock};
use crate::source::Owner;
use crate::wire::{self, Event, Object, Outcome};
use crate::{Error, Result, files, limits, platform};

/// What a tool gave, or else the text of its error.
type ToolOutcome = Result<Output, String>;

struct Output {
    /// MCP blocks for the model.
    content: Vec<Object>,
    /// The `tool_response` for hooks.
    response: Value,
}

impl Output {
    fn text(text: impl Into<String>, response: Value) -> Self {
        Self { content: vec![wire::text_block(text.into())], response }
    }
}

/// What the standard tools keep between the calls of one session.
#[derive(Default)]
pub(super) struct ToolState {
    background: BackgroundRuns,
    /// It is held from reading a file to replacing it, so that two edits at once do not lose one.
    writing: Arc<Mutex<()>>,
}

impl ToolState {
    /// Ends every command of the session that still runs.
    pub fn close(&self) {
        self.background.end();
    }
}

impl StandardTool {
    /// Checks the model's input, and puts it in the form that hooks expect, with an absolute `file_path`.
    ///
    /// It looks at no file, since an error would then tell the model about a file that it may not read.
    pub(super) fn check_input(self, view: &View, input: &mut Object, cwd: &Path) -> Result<(), String> {
        Input::parse(self, input.clone())?.check()?;
        if let Some(Value::String(path)) = input.get_mut("file_path") {
            *path = files::normalize(&view.workspace.layout.anchors.absolute(path, cwd)).to_string_lossy().into_owned();
        }
        if self == Self::Edit {
            input.entry("replace_all").or_insert(false.into());
        }
        Ok(())
    }

    /// Runs the call that `permit` allows, from the directory that it was judged in.
    pub(super) async fn run(self, context: &Context, permit: Permit, cwd: PathBuf) -> Ran {
        let mut notes = Outcome::default();
        let ran = match self.run_noting(context, permit, cwd, &mut notes).await {
            Ok(Output { content, response }) => Ran::Shaped { content, response },
            Err(cause) => Ran::Failed(cause),
        };
        Ran::Reported(ran.into(), notes.into())
    }

    /// What CwdChanged hooks say meanwhile is put in `notes`.
    async fn run_noting(self, context: &Context, permit: Permit, cwd: PathBuf, notes: &mut Outcome) -> ToolOutcome {
        let judged = permit.path().cloned();
        // A hook or a person may have rewritten the input since it was checked.
        let input = Input::parse(self, permit.into_input())?;
        input.check()?;
        let path = || judged.ok_or("The path is not clear. Give it without blanks around it, and without `..`.");
        let writing = context.session.root().0.standard.writing.clone();
        match input {
            Input::Bash(input) => run_bash(context, input, &cwd, notes).await,
            Input::Read(input) => {
                let path = path()?;
                off_thread(move |stop| read::read(&path, &input, stop)).await
            }
            Input::Write(input) => {
                let path = path()?;
                off_thread(move |stop| (lock(&writing), write::write(&path, input, stop)).1).await
            }
            Input::Edit(input) => {
                let path = path()?;
                off_thread(move |stop| (lock(&writing), write::edit(&path, input, stop)).1).await
            }
            Input::Glob(input) => search(context, self, path()?, cwd, move |search| glob::glob(search, &input)).await,
            Input::Grep(input) => search(context, self, path()?, cwd, move |search| grep::grep(search, &input)).await,
        }
    }

    /// Moves text that is too long for the conversation to a file. Call it only after the PostToolUse hooks.
    pub(super) fn fit(self, session: &Session, blocks: &mut [Object]) {
        let limit = if self == Self::Read { 2 * limits::READ_BYTES } else { limits::INLINE_OUTPUT_CHARS };
        for block in blocks {
            if let Some(Value::String(text)) = block.get_mut("text") {
                *text = session.shorten(std::mem::take(text), limit);
            }
        }
    }
}

/// Runs `work` where it may block. A disk that never answers is given up on.
async fn off_thread(work: impl FnOnce(&Cancellation) -> ToolOutcome + Send + 'static) -> ToolOutcome {
    let finished = runtime::within(2 * limits::SEARCH_TIME, runtime::blocking(work)).await;
    finished.ok_or("The file system did not answer in time.")?.map_err(|error| error.to_string())?
}

async fn search(
    context: &Context,
    tool: StandardTool,
    root: JudgedPath,
    cwd: PathBuf,
    work: impl FnOnce(&Search<'_>) -> ToolOutcome + Send + 'static,
) -> ToolOutcome {
    let view = context.view.clone();
    off_thread(move |stop| {
        let (policy, action) = (view.policy(), Action::known(tool.name(), Object::new(), cwd.clone()));
        let call = lower(&policy, &action);
        work(&Search::new(&root, &cwd, &|path| call.may_read(path), stop))
    })
    .await
}

async fn run_bash(context: &Context, input: bash::BashInput, cwd: &Path, notes: &mut Outcome) -> ToolOutcome {
    let (session, view) = (&context.session, &context.view);
    // The command's paths were judged from this directory, so it must not run in another.
    if !cwd.is_dir() {
        change_directory(context, cwd, view.start(), notes).await?;
        let (gone, start) = (cwd.display(), view.start().display());
        return Err(format!("The command did not run, since {gone} no longer exists. The shell is now in {start}."));
    }
    let start = || {
        // A sandbox would wrap these arguments. The command itself arrives on stdin, and needs no file.
        let argv = platform::bash(&ShellProcess::driver())?;
        let (child, pipes) = context.spawner(argv, cwd.to_owned(), Owner::User, Vec::new(), false)()?;
        let tickets = [session.0.standard.background.ticket(), view.workspace.lingering.with(|own| own.ticket())];
        Ok((child, pipes, tickets))
    };
    let shell = bash::Shell {
        setting: view.shell_setting(cwd),
        env_script: session.env_script(),
        background: &session.0.standard.background,
        moves_to_background: allows_background(view),
        create_output_file: &|| session.spill(b"", "output"),
        is_working_directory: &|folder| view.policy().is_in_working_directories(folder),
    };
    let (outcome, new_cwd) = shell.run(input, start).await;
    if let Some(new_cwd) = new_cwd {
        change_directory(context, cwd, &new_cwd, notes).await?;
    }
    outcome
}

/// Returns whether no rule or setting restricts background runs as such.
fn allows_background(view: &View) -> bool {
    let input = wire::object([("command", "true".into()), ("run_in_background", true.into())]);
    matches!(view.decide_alone(&view.policy(), "Bash", input, true).next, Next::Allow(_))
}

async fn change_directory(context: &Context, old: &Path, new: &Path, notes: &mut Outcome) -> Result<(), String> {
    let fields = wire::object([("old_cwd", old.to_string_lossy().into()), ("new_cwd", new.to_string_lossy().into())]);
    *notes = Box::pin(context.clone().announce(Event::CwdChanged, fields)).await.map_err(|error| error.message)?;
    Ok(())
}

impl Session {
    /// Returns those of `paths` that no deny or ask rule keeps from being read, in the order given.
    ///
    /// A host that searches by itself passes its results through this. A relative path starts from the session's
    /// current directory. It runs no hook, and does not say that a Read of the path would need no approval.
    pub fn readable<P: AsRef<Path>>(&self, paths: impl IntoIterator<Item = P>) -> Result<Vec<P>, Error> {
        let view = self.view()?;
        let (policy, action) = (view.policy(), Action::known("Grep", Object::new(), view.cwd().to_owned()));
        let call = lower(&policy, &action);
        Ok(paths.into_iter().filter(|path| call.may_read(&view.cwd().join(path))).collect())
    }
}
