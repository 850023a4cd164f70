//! A tool call, read once for every rule and hook `if` that is tested against it.

use std::path::Path;

use serde_json::Value;

use super::command::Shell;
use super::domain;
use super::path::{Access, Anchors, Location, Reach};
use super::shell::{Programs, Script, Setting};
use super::tools::{self, Kind};
use crate::limits;
use crate::platform::{SYSTEM, System};
use crate::wire::Object;

/// What the workspace knows about a call that its input does not say.
#[derive(Clone, Default)]
pub(crate) struct Known {
    /// The MCP server that the tool belongs to, as it is spelt in the tool's name.
    pub server: Option<String>,
    /// The server marks the tool as one that a person must approve.
    pub needs_person: bool,
    /// The host has declared that it needs no approval.
    pub is_safe: bool,
    /// For `Skill`: the skill's own name, and whether it brings grants or hooks.
    pub skill: Option<(String, bool)>,
    /// Its other names, which restrictions may use.
    pub aliases: Vec<String>,
}

pub(super) enum Subject<'a> {
    Command {
        shell: Shell,
        line: &'a str,
        script: Script,
    },
    File {
        access: Access,
        location: Location,
        reach: Reach,
    },
    Host(String),
    /// A skill as it was called, or a subagent's type.
    Name(&'a str),
    Nothing,
    /// The field that rules test is missing, or makes no sense.
    Unreadable(&'static str),
}

pub(crate) struct Call<'a> {
    pub tool: &'a str,
    pub input: &'a Object,
    pub cwd: &'a Path,
    pub(super) kind: Option<Kind>,
    pub(super) subject: Subject<'a>,
    pub(super) known: Known,
}

impl<'a> Call<'a> {
    pub fn new(
        tool: &'a str,
        input: &'a Object,
        cwd: &'a Path,
        known: Known,
        anchors: &Anchors,
        programs: &Programs,
        trusted_project: Option<&Path>,
    ) -> Self {
        let tool = tools::canonical_tool(tool);
        let kind = tools::kind(tool);
        let text = |field: &'static str| input.get(field).and_then(Value::as_str).ok_or(field);
        let optional =
            |field, default| if input.get(field).is_none_or(Value::is_null) { Ok(default) } else { text(field) };
        // Tools differ on a path with blanks around it or a NUL in it.
        let file = |field, path: &str, access, reach| {
            let is_plain = path == path.trim()
                && !path.contains('\0')
                && path.len() <= limits::PATH_BYTES
                && !SYSTEM.is_uncertain(path);
            is_plain
                .then(|| Subject::File { access, location: anchors.locate(&anchors.absolute(path, cwd)), reach })
                .ok_or(field)
        };
        let subject = match kind {
            Some(Kind::Shell(shell)) => text("command").map(|line| {
                let setting = Setting { cwd, home: &anchors.home, programs, trusted_project };
                let analyse = if shell == Shell::Bash { Script::bash } else { Script::powershell };
                Subject::Command { shell, line: line.trim_matches([' ', '\t', '\n']), script: analyse(line, setting) }
            }),
            Some(Kind::File(access, field)) => text(field).and_then(|path| file(field, path, access, Reach::Itself)),
            Some(Kind::Search) if tool == "Grep" => optional("path", ".").and_then(|path| {
                file("path", path, Access::Read, Reach::Unignored(text("glob").ok().map(str::to_owned)))
            }),
            Some(Kind::Search) => optional("path", ".").and_then(|path| {
                let folder = glob_folder(optional("pattern", "")?).ok_or("pattern")?;
                let path = if folder.starts_with(['/', '~']) || path.is_empty() {
                    folder.to_owned()
                } else {
                    format!("{path}/{folder}")
                };
                file("path", &path, Access::Read, Reach::Itself)
            }),
            Some(Kind::Fetch) => text("url").and_then(|url| domain::host_of(url).map(Subject::Host).ok_or("url")),
            Some(Kind::Skill) => text("skill").map(|name| Subject::Name(tools::skill_name(name))),
            Some(Kind::Agent) => optional("subagent_type", "general-purpose").map(Subject::Name),
            _ => Ok(Subject::Nothing),
        };
        Self { tool, input, cwd, kind, subject: subject.unwrap_or_else(Subject::Unreadable), known }
    }
}

/// The literal folders that a Glob pattern starts with. `None` if the rest could leave them.
fn glob_folder(pattern: &str) -> Option<&str> {
    if SYSTEM == System::Windows && pattern.contains(['\\', ':']) {
        return None;
    }
    let Some(wild) = pattern.find(['*', '?', '[', '{']) else { return Some(pattern) };
    let (folder, rest) = pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1));
    (!rest.contains("..") && !rest.contains("{/") && !rest.contains(",/")).then_some(folder)
}
