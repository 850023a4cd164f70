//! `review`, which records the user's answer, and the workspace that follows that answer.

use std::io::{self, BufRead, IsTerminal};

use agentcore::{Result, Trust, Workspace, WorkspaceOptions};

use crate::arguments::{Options, Review};
use crate::reply::{Reply, reply};
use crate::show::{self, Places};
use crate::terminal::{self, Text};

/// Opens the workspace as `--trust` or `--approved` says, or else as the stored answer does. Without any, nothing runs.
pub fn open(options: &Options) -> Result<Workspace> {
    let given = options.workspace(Trust::Untrusted);
    let consent = options.trust.is_none() && given.has_stored_consent()?;
    Workspace::open(WorkspaceOptions { consent, ..given })
}

/// Returns `None` for anything but a clear yes or no.
fn ask() -> Option<bool> {
    terminal::note(&"\nTrust this project? Type yes or no, or press Enter to change nothing.".into());
    match &*io::stdin().lock().lines().next()?.ok()?.trim().to_lowercase() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

pub fn review(arguments: &Review, options: &Options) -> Result<Reply> {
    // It does not follow the stored answer, so that a failure to store one is an error.
    let workspace = Workspace::open(options.workspace(Trust::Untrusted))?;
    let review = show::presentable(workspace.review()?);
    let mut text = show::review(&review, &Places::new(options));
    let mut answer = (arguments.approve || arguments.reject).then_some(arguments.approve);
    // Whoever answers must have seen both the review and the question.
    let is_interactive = io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
    if answer.is_none() && !arguments.forget && !options.json && is_interactive {
        terminal::print(&std::mem::take(&mut text));
        answer = ask();
    }
    let mut notes = Text::default();
    if let Some(approve) = answer {
        workspace.record_consent(&review.digest, approve)?;
        notes = match approve {
            true => "Stored: the project is trusted while this list stays the same.".into(),
            false => "Stored: your own configuration runs here, and the project's does not.".into(),
        };
    } else if arguments.forget {
        workspace.forget_consent()?;
        notes = "No answer is stored for this folder now.".into();
    }
    Ok(Reply { notes, ..reply(&review, text, true) })
}
