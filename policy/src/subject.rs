//! The field of a call that rules test, read from its input. Nothing here looks at the disk.

use serde_json::Value;

use crate::paths::{Access, Reach, Ripgrep};
use crate::rules::host_of;
use crate::shell::{Script, Setting, Shell};
use crate::tools::{self, Kind};
use crate::{Action, Policy, SYSTEM, System, limits};

#[derive(Clone)]
pub(crate) enum Subject {
    Command(Shell, Script),
    File {
        access: Access,
        path: String,
        reach: Reach,
    },
    Host(String),
    /// A skill as it was called, or a subagent's type.
    Name(String),
    Nothing,
    /// The field of this name is missing, or makes no sense.
    Unreadable(&'static str),
}

impl Action {
    pub(crate) fn subject(&self, policy: &Policy<'_>) -> &Subject {
        self.subject.get_or_init(|| self.read_subject(policy).unwrap_or_else(Subject::Unreadable))
    }

    fn read_subject(&self, policy: &Policy<'_>) -> Result<Subject, &'static str> {
        let (tool, input) = (tools::canonical_tool(&self.tool), &self.input);
        let text = |field: &'static str| input.get(field).and_then(Value::as_str).ok_or(field);
        let optional =
            |field, default| if input.get(field).is_none_or(Value::is_null) { Ok(default) } else { text(field) };
        // Tools differ on a path with blanks around it or a NUL in it.
        let file = |field, path: &str, access, reach| {
            let is_plain = path == path.trim()
                && !path.contains('\0')
                && path.len() <= limits::PATH_BYTES
                && !SYSTEM.is_uncertain(path);
            is_plain.then(|| Subject::File { access, path: path.to_owned(), reach }).ok_or(field)
        };
        match tools::kind(tool) {
            Some(Kind::Shell(shell)) => {
                let setting = Setting { cwd: &self.cwd, anchors: policy.anchors, programs: policy.programs };
                let analyse = if shell == Shell::Bash { Script::bash } else { Script::powershell };
                Ok(Subject::Command(shell, analyse(text("command")?, setting)))
            }
            Some(Kind::File(access, field)) => file(field, text(field)?, access, Reach::Itself),
            Some(Kind::Search) if tool == "Grep" => file(
                "path",
                optional("path", ".")?,
                Access::Read,
                Reach::Ripgrep(grep_filters(text("glob").unwrap_or_default(), text("type").ok()).into()),
            ),
            Some(Kind::Search) => {
                let (path, folder) = (optional("path", ".")?, glob_folder(optional("pattern", "")?).ok_or("pattern")?);
                let is_anchored = folder.starts_with(['/', '~']) || path.is_empty();
                let path = if is_anchored { folder.to_owned() } else { format!("{path}/{folder}") };
                file("path", &path, Access::Read, Reach::Itself)
            }
            Some(Kind::Fetch) => host_of(text("url")?).map(Subject::Host).ok_or("url"),
            Some(Kind::Skill) => Ok(Subject::Name(tools::skill_name(text("skill")?).to_owned())),
            Some(Kind::Agent) => Ok(Subject::Name(optional("subagent_type", "general-purpose")?.to_owned())),
            _ => Ok(Subject::Nothing),
        }
    }
}

/// Some hosts pass Grep's `glob` on whole, and others split it at blanks and commas, so this covers both readings.
fn grep_filters(glob: &str, kind: Option<&str>) -> Ripgrep {
    let types = kind.filter(|kind| !kind.is_empty()).map(str::to_owned).into_iter().collect();
    let mut search = Ripgrep { types, ..Ripgrep::default() };
    let pieces =
        glob.split_whitespace().flat_map(|own| if own.contains('{') { vec![own] } else { own.split(',').collect() });
    let pieces: Vec<_> = pieces.filter(|piece| !piece.is_empty()).collect();
    let included: Vec<_> = pieces.iter().copied().filter(|piece| !piece.starts_with('!')).collect();
    let globs = match pieces[..] {
        [only] if only == glob => pieces,
        _ if included.is_empty() && (pieces.is_empty() || glob.starts_with('!')) => Vec::new(),
        _ if included.is_empty() || glob.starts_with('!') => vec!["*"],
        _ => [included, vec![glob]].concat(),
    };
    globs.into_iter().for_each(|glob| search.add_glob(glob, false));
    search
}

/// Returns the literal folders that a Glob pattern starts with, or `None` if the rest could leave them.
pub fn glob_folder(pattern: &str) -> Option<&str> {
    if SYSTEM == System::Windows && pattern.contains(['\\', ':']) {
        return None;
    }
    let Some(wild) = pattern.find(['*', '?', '[', '{']) else { return Some(pattern) };
    let (folder, rest) = pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1));
    (!rest.contains("..") && !rest.contains("{/") && !rest.contains(",/")).then_some(folder)
}
