//! What the rules say of each part of a shell command, for showing to a person.

use serde::Serialize;

use crate::paths::Access;
use crate::shell::Script;
use crate::subject::Subject;
use crate::{Action, Behavior, Next, Policy, Request, TraceEntry, Who, decide};

/// One simple command or redirection of a command line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CommandPart {
    /// The part as it was written.
    pub text: String,
    /// What the rules and the mode say of it. None if that is left to the part that starts it, as with `sh -c`.
    pub behavior: Option<Behavior>,
    /// Why it is not allowed, with one reason on each line.
    pub reason: Option<String>,
    /// The rules that match it.
    pub trace: Vec<TraceEntry>,
}

/// Judges each part of a shell command alone, in the directory that the `cd`s before it lead to. Any other call has none.
pub fn command_parts(policy: &Policy<'_>, action: &Action) -> Vec<CommandPart> {
    let Subject::Command(shell, script) = action.subject(policy) else { return Vec::new() };
    let commands = script.parts.iter().filter(|command| !command.is_guess).map(|command| {
        (command.written(0), command.is_indirect, Script { parts: vec![command.clone()], ..Script::default() })
    });
    let redirects = script.redirects.iter().map(|file| {
        let text = format!("{} {}", if file.access == Access::Read { '<' } else { '>' }, file.word.raw);
        (text, false, Script { redirects: vec![file.clone()], ..Script::default() })
    });
    let judge = |(text, is_indirect, alone): (String, bool, Script)| {
        let whole = Action::known(&action.tool, action.input.clone(), action.cwd.clone());
        let mut request = Request::new(Action { subject: Subject::Command(*shell, alone).into(), ..whole }, Vec::new());
        request.learn(policy, Who::Guards(0), None);
        let ruling = decide(policy, &request);
        let behavior = (!is_indirect || !matches!(ruling.next, Next::Allow(_))).then(|| ruling.behavior());
        CommandPart { text, behavior, reason: ruling.reason(), trace: ruling.trace }
    };
    commands.chain(redirects).map(judge).collect()
}
