//! Looks for the script that a command hook starts, so that its author hears of a fault before a guard is missed.

use super::{CommandHandler, Handler, Hook};
use crate::diagnostic::{Code, Severity};
use crate::document::Entry;
use crate::permissions::Anchors;
use crate::{bundle, files};

/// Words before a script that need only read it.
const INTERPRETERS: &[&str] =
    &["bash", "bun", "dash", "deno", "node", "perl", "python", "python3", "ruby", "sh", "tsx", "uv run", "zsh"];

impl CommandHandler {
    /// Its first words, with the folder variables in braces.
    pub(super) fn leading_words(&self) -> Vec<String> {
        let braced = |word: String| {
            let names = ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT"].iter();
            names.fold(word, |word, name| word.replace(&format!("${name}/"), &format!("${{{name}}}/")))
        };
        match &self.args {
            Some(args) => [&self.command].into_iter().chain(args).take(3).cloned().collect(),
            None if self.uses_powershell => Vec::new(),
            None => shlex::Shlex::new(&self.command).take(3).map(braced).collect(),
        }
    }
}

/// The word that names the script, and whether it is executed itself.
fn script(words: &[String]) -> Option<(&str, bool)> {
    let length = (1..words.len()).find(|&length| INTERPRETERS.contains(&&*words[..length].join(" ")));
    let word = words.get(length.unwrap_or(0))?;
    let has_extension = [".sh", ".py", ".js", ".mjs", ".cjs", ".ts"].iter().any(|end| word.ends_with(end));
    let is_file = word.contains('/') || (length.is_some() && has_extension);
    (is_file && !word.starts_with('-') && !word.contains(':')).then_some((word, length.is_none()))
}

/// Why the script cannot be started, if the command names it plainly enough to tell.
fn fault(handler: &CommandHandler, hook: &Hook, anchors: &Anchors) -> Option<(Code, String)> {
    let words = handler.leading_words();
    let (script, is_executed) = script(&words)?;
    if hook.bundle.is_none() && script.starts_with("${CLAUDE_PLUGIN_ROOT}") {
        return Some((Code::MissingScript, "CLAUDE_PLUGIN_ROOT is set only for a plugin's or skill's hooks".into()));
    }
    let value_of = |name: &str| bundle::placeholder(name, &anchors.start, hook.bundle.as_deref());
    // A plugin's data folder may be filled by another of its hooks.
    let unfilled =
        bundle::expand(script, |name| value_of(name).filter(|_| name != "CLAUDE_PLUGIN_DATA").map(|_| String::new()));
    if unfilled.contains(|c| "$`=;&|()<>*?".contains(c)) {
        return None;
    }
    let path = anchors.absolute(&bundle::expand(script, value_of), &anchors.start);
    let (code, cause) = match path.metadata() {
        Err(_) => (Code::MissingScript, "does not exist"),
        Ok(metadata) if is_executed && !files::is_executable(&metadata) => {
            (Code::NotExecutable, "is not executable; run chmod +x on it")
        }
        Ok(_) => return None,
    };
    Some((code, format!("{} {cause}", files::normalize(&path).display())))
}

pub(super) fn report(hook: &Hook, command: &Entry<'_>, anchors: &Anchors) {
    if let Handler::Command(handler) = &hook.handler
        && let Some((code, cause)) = fault(handler, hook, anchors)
    {
        let has_fallback = handler.command.contains("||");
        command.report(if has_fallback { Severity::Warning } else { Severity::Error }, code, &cause);
    }
}
