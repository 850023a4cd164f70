//! Looks for the script that a command hook starts, so that its author hears of a fault before a guard is missed.

use std::path::Path;

use super::{Handler, Hook};
use crate::permissions::Anchors;
use crate::{bundle, files};

/// Why the program cannot be started, if its command names a file plainly enough to tell.
pub(super) fn fault(hook: &Hook, anchors: &Anchors) -> Option<String> {
    let Handler::Command(handler) = &hook.handler else { return None };
    let program = match handler.args {
        Some(_) => handler.command.clone(),
        None if handler.uses_powershell => return None,
        None => ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT"]
            .iter()
            .fold(shlex::Shlex::new(&handler.command).next()?, |word, name| {
                word.replace(&format!("${name}/"), &format!("${{{name}}}/"))
            }),
    };
    let is_plain = |text: &str| !text.contains(|c| "$`=;&|()<>*?".contains(c));
    let value_of = |name: &str| bundle::placeholder(name, &anchors.start, hook.bundle.as_deref());
    // A plugin's data folder may be filled by another of its hooks.
    let unfilled =
        bundle::expand(&program, |name| value_of(name).filter(|_| name != "CLAUDE_PLUGIN_DATA").map(|_| String::new()));
    if !is_plain(&unfilled) || !unfilled.contains('/') {
        return None;
    }
    let path = anchors.absolute(&bundle::expand(&program, value_of), &anchors.start);
    let cause = |path: &Path| match path.metadata() {
        Err(_) => Some("does not exist"),
        Ok(metadata) => (!files::is_executable(&metadata)).then_some("is not executable; run chmod +x on it"),
    };
    cause(&path).map(|cause| format!("{} {cause}", files::normalize(&path).display()))
}
