//! The programs for which exit code 1 is an answer, and not a failure.

use agentcore_policy::shell::{Script, SimpleCommand, base_name};

/// What exit code 1 says.
#[derive(Clone, Copy)]
pub(in crate::session) struct ExitMeaning {
    /// The same as a word, for the one case in which hooks are known to get one.
    pub code: Option<&'static str>,
    pub text: &'static str,
}

impl ExitMeaning {
    /// Returns what exit code 1 means after this line, or `None` if it means that the line failed.
    pub fn of(script: &Script) -> Option<Self> {
        let last = script.parts.iter().rfind(|command| !command.is_indirect)?;
        let subcommand = last.subcommand.or(last.programs.last().map(|program| program + 1));
        let (code, text) = match (program(last)?, subcommand.and_then(|at| last.words.get(at)).map(|word| &*word.text))
        {
            ("grep" | "egrep" | "fgrep" | "rg", _) | ("git", Some("grep")) => (Some("no_match"), "No matches found"),
            ("diff", _) | ("git", Some("diff")) => (None, "Files differ"),
            ("find", _) => (None, "Some paths could not be searched"),
            ("test" | "[", _) => (None, "The condition is false"),
            _ => return None,
        };
        Some(Self { code, text })
    }
}

/// Returns the name of the program that a command runs, after any wrappers.
pub(super) fn program(command: &SimpleCommand) -> Option<&str> {
    Some(base_name(&command.words.get(*command.programs.last()?)?.text))
}
