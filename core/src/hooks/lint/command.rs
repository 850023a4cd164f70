//! Faults in a command hook that take a search of the `PATH`, or a look at its script's first line.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::diagnostic::{Code, Diagnostics, Place, Severity};
use crate::hooks::opening::{Lead, SHELLS};
use crate::hooks::{Handler, Hook};
use crate::{files, spelling};
use agentcore_policy::Anchors;
use agentcore_policy::shell::base_name;

/// What a shell runs without looking for a file.
const SHELL_WORDS: &str = ". : [ alias break builtin command continue declare eval exec exit false getopts hash kill let \
    local pwd read readonly return shift source test time trap true type ulimit umask unset wait";
const FOLDER_VARIABLES: &[&str] = &["CLAUDE_PLUGIN_DATA", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"];
/// As much as a kernel reads of it.
const FIRST_LINE_BYTES: u64 = 256;

/// What the hook's process finds around it.
pub(crate) struct Machine<'a> {
    pub anchors: &'a Anchors,
    pub has_program: &'a dyn Fn(&str) -> bool,
    pub has_variable: &'a dyn Fn(&str) -> bool,
}

type Fault = (Severity, Code, String);

/// With its `\r`, if it has one.
fn first_line(script: &Path) -> Option<String> {
    let mut start = Vec::new();
    // Opening a pipe would wait for its writer.
    File::open(Some(script).filter(|script| script.is_file())?)
        .ok()?
        .take(FIRST_LINE_BYTES)
        .read_to_end(&mut start)
        .ok()?;
    String::from_utf8_lossy(&start).split('\n').next().map(str::to_owned)
}

fn script_fault(script: &Path, reader: Option<&str>, machine: &Machine<'_>) -> Option<Fault> {
    let (line, shown) = (first_line(script)?, files::normalize(script));
    let unusable = |severity, cause| Some((severity, Code::NotExecutable, format!("{} {cause}", shown.display())));
    if line.ends_with('\r') && reader.map_or(line.contains("#!"), |reader| SHELLS.contains(&reader)) {
        return unusable(Severity::Error, "has CRLF line ends, whose CR becomes part of a word; write it with LF");
    } else if reader.is_some() {
        return None;
    } else if line.starts_with("\u{feff}#!") {
        return unusable(Severity::Warning, "starts with a BOM, so its #! line is ignored; write it without one");
    }
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let first = words.next()?;
    let interpreter = if base_name(first) == "env" { words.find(|word| *word != "-S")? } else { first };
    let is_missing = !interpreter.starts_with('-') && !interpreter.contains('=') && !(machine.has_program)(interpreter);
    let cause = format!("{} starts {interpreter}, which cannot be found", shown.display());
    is_missing.then_some((Severity::Warning, Code::MissingProgram, cause))
}

fn variable_fault(name: &str, machine: &Machine<'_>) -> Option<Fault> {
    let seems_ours = name.starts_with("CLAUDE_") && !name.starts_with("CLAUDE_PLUGIN_OPTION_");
    let is_set = name == "CLAUDE_ENV_FILE" || FOLDER_VARIABLES.contains(&name) || (machine.has_variable)(name);
    let cause = format!("hooks get no {name}{}", spelling::suggestion(name, FOLDER_VARIABLES.iter().copied()));
    (seems_ours && !is_set).then_some((Severity::Warning, Code::MissingScript, cause))
}

pub(crate) fn command(hook: &Hook, machine: &Machine<'_>, diagnostics: &Diagnostics) {
    let Handler::Command(handler) = &hook.handler else { return };
    let opening = handler.opening(hook.bundle.as_deref(), machine.anchors, &machine.anchors.start);
    let is_sought = |name: &String| {
        let is_shells = handler.args.is_none() && SHELL_WORDS.split_whitespace().any(|word| word == name);
        !is_shells && !handler.has_fallback() && !handler.command.contains("PATH=")
    };
    let program = opening.program.filter(is_sought).filter(|name| !(machine.has_program)(name));
    let program = program.map(|name| (Severity::Warning, Code::MissingProgram, format!("{name} is not on the PATH")));
    let cause = "it does not parse as a shell command; write it with every quote and block closed";
    let syntax = opening.is_unparsed.then(|| (Severity::Warning, Code::InvalidValue, cause.to_owned()));
    let files = opening.files.iter().filter_map(|named| match &named.lead {
        Lead::File(script) => script_fault(script, named.reader.as_deref(), machine),
        Lead::Variable(name) if !handler.command.contains(&format!("{name}=")) => variable_fault(name, machine),
        _ => None,
    });
    let (line, column) = handler.position.unzip();
    let place = Place { line: line.or(hook.origin.place.line), ..hook.origin.place.clone() };
    for (severity, code, cause) in program.into_iter().chain(syntax).chain(files) {
        diagnostics.report(severity, code, &place, column, cause);
    }
}
