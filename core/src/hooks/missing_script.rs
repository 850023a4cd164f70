//! Tells a guard whose script never ran from a guard that ran and failed.
//!
//! The exit code cannot tell them apart: `node` exits with 1 for a missing script, and also for a crash. We look only
//! after the hook has ended, because another hook may write the script after the load.

use std::path::Path;

use super::opening::{Lead, Named, has_script_extension};
use super::{CommandHandler, Exit, Handler, Hook, script};
use agentcore_policy::Anchors;

/// Interpreters use these phrases for a script that they cannot read.
#[rustfmt::skip]
const COMPLAINTS: &[&str] = &[
    "can't open", "cannot find", "cannot open", "could not open", "does not exist", "no such file", "not found",
    "not recognized", "unable to access",
];
/// An interpreter complains at once, and briefly, so we read only the start of each stream.
const SEARCHED_LINES: usize = 20;
const SEARCHED_LINE_BYTES: usize = 2048;

/// Returns why the hook's script did not run. Returns `None` if it ran, or if we cannot tell which script it is.
pub(crate) fn missing_script(hook: &Hook, exit: &Exit, anchors: &Anchors, cwd: &Path) -> Option<String> {
    let Handler::Command(handler) = &hook.handler else { return None };
    if exit.code == 0 && (exit.stderr.is_empty() || handler.has_fallback()) {
        return None;
    }
    let mut files = handler.opening(hook.bundle.as_deref(), anchors, cwd).files;
    files.retain(|named| !handler.has_fallback() && !matches!(named.lead, Lead::Variable(_)));
    let fault = files.iter().find_map(|named| script::fault(named, hook, anchors));
    let is_script = |named: &Named| {
        named.reader.is_some()
            || matches!(&named.lead, Lead::File(path) if has_script_extension(&path.to_string_lossy()))
    };
    let has_found_script = fault.is_none() && files.iter().any(is_script);
    match fault {
        _ if has_found_script => None,
        Some((_, cause, _)) if exit.code != 0 => Some(cause),
        // A pipeline such as `node guard.js | tee log` exits with 0, so only the interpreter's words can tell.
        _ => complaint(handler, exit, cwd).map(str::to_owned),
    }
    .map(|cause| format!("its script cannot start: {cause}"))
}

/// Returns the line in which the interpreter says that it cannot find the script.
///
/// This covers paths that only the shell can work out, such as `"$(git rev-parse --show-toplevel)/guard.js"`.
fn complaint<'a>(handler: &CommandHandler, exit: &'a Exit, cwd: &Path) -> Option<&'a str> {
    let texts = [&handler.command].into_iter().chain(handler.args.iter().flatten());
    let words = texts.flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'/\\;&|()".contains(c)));
    let mut scripts = words.filter(|word| has_script_extension(word));
    // After `||`, the last script is the one whose failure ended the hook.
    let script = if handler.has_fallback() { scripts.next_back() } else { scripts.next() };
    let lines = [&exit.stderr, &exit.stdout].into_iter().flat_map(|text| text.lines().take(SEARCHED_LINES));
    lines.filter(|line| line.len() <= SEARCHED_LINE_BYTES).map(str::trim).find(|line| {
        let lowered = line.to_lowercase();
        let complains = COMPLAINTS.iter().any(|phrase| lowered.contains(phrase));
        // Python says this for `-m`. A script that did start says "ModuleNotFoundError: No module named 'x'".
        let lacks_module = line.contains(": No module named ") && !line.contains('\'');
        lacks_module || (complains && script.is_some_and(|script| names_missing_file(line, script, cwd)))
    })
}

/// Returns true if `line` holds a path that ends in `name`, and no file has that path.
///
/// A script that did run may print its own path too, as in `/p/guard.sh: line 3: notes.txt: No such file`.
fn names_missing_file(line: &str, name: &str, cwd: &Path) -> bool {
    let Some(at) = line.find(name) else { return false };
    // A path may hold spaces, so it could start at any word or slash before the name.
    let starts = line[..at].match_indices([' ', '"', '\'', '`', '/']).flat_map(|(at, _)| [at, at + 1]);
    !starts.chain([0]).any(|start| cwd.join(&line[start..at + name.len()]).is_file())
}
