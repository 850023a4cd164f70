//! The grants for a path: its folder, or only the file if the folder holds much else.

use std::path::Path;

use super::{Grant, Remedy, rule};
use crate::effect::FileEffect;
use crate::paths::{self, Access, Reach, UNRESOLVED};
use crate::{Mode, Policy, SYSTEM, System};

/// The top folders that hold the system's settings, secrets and devices.
const SYSTEM_FOLDERS: &[&str] = &["boot", "dev", "etc", "proc", "run", "sys", "windows"];
/// The top folders that hold installed programs, which are harmless to read.
const PROGRAM_FOLDERS: &[&str] = &["applications", "bin", "lib", "library", "opt", "program files", "sbin", "usr"];
/// The dot folders of home that hold installed code or an agent's instructions, and no credentials.
const INSTALLED_IN_HOME: &str = ".cargo/git .cargo/registry .claude/agents .claude/commands .claude/plans \
    .claude/plugins/cache .claude/plugins/marketplaces .claude/skills .gradle/caches .local/lib .m2/repository \
    .nvm/versions .pyenv/versions .rustup/toolchains .vscode/extensions";

/// Returns whether a grant of all of `folder` would cover much more than any one call shows.
fn is_too_wide(policy: &Policy<'_>, folder: &Path, access: Access) -> bool {
    let [folder, home, start] = [folder, &policy.anchors.home, &policy.anchors.start].map(paths::fold);
    let names = |path: &Path| -> Vec<String> { path.iter().map(|name| name.to_string_lossy().into_owned()).collect() };
    let holds_settings = |name: &str| name.starts_with('.') || matches!(name, "library" | "appdata");
    if home.starts_with(&folder) || start.starts_with(&folder) {
        return true;
    }
    if folder.starts_with(&start) && !home.starts_with(&start) {
        return false;
    }
    if let Ok(below) = folder.strip_prefix(&home) {
        let is_installed = access == Access::Read && INSTALLED_IN_HOME.split(' ').any(|own| below.starts_with(own));
        return holds_settings(&names(below)[0]) && !is_installed;
    }
    // The root and a Windows drive are no names, and macOS keeps `/etc`, `/tmp` and `/var` in `/private`.
    let all = names(&folder);
    let all = all.iter().map(String::as_str).skip(if SYSTEM == System::Windows { 2 } else { 1 });
    match all.skip_while(|name| *name == "private").collect::<Vec<_>>()[..] {
        [] | [_] | ["home" | "users" | "var" | "mnt" | "volumes", _] => true,
        ["home" | "users", _, name, ..] | ["root", name, ..] => holds_settings(name),
        [top, ..] => SYSTEM_FOLDERS.contains(&top) || (access == Access::Write && PROGRAM_FOLDERS.contains(&top)),
    }
}

/// Returns the folder that may be granted for `path`.
fn folder_of<'p>(policy: &Policy<'_>, path: &'p Path, access: Access) -> Option<&'p str> {
    let folder = if policy.anchors.is_folder(path) { path } else { path.parent()? };
    folder.to_str().filter(|_| !is_too_wide(policy, folder, access))
}

fn path_rule(access: Access, path: &str, suffix: &str) -> Option<Grant> {
    let pattern = format!("/{}{suffix}", paths::escape(&SYSTEM.to_posix(path)));
    let is_expressible = path != UNRESOLVED && pattern.len() <= crate::limits::PATH_BYTES && !pattern.contains("[:");
    let tool = if access == Access::Read { "Read" } else { "Edit" };
    rule(tool, Some(pattern)).filter(|_| is_expressible).map(Grant::SessionRule)
}

/// Returns a rule for one form of the file. It also covers what is below, so the path must not be a wide folder.
fn file_rule(policy: &Policy<'_>, file: &FileEffect<'_>, path: &Path) -> Option<Grant> {
    let is_one_file = match policy.anchors.files.kind(path) {
        Some(kind) => kind != paths::FileKind::Folder,
        None => file.word.is_none() && *file.reach == Reach::Itself,
    };
    path_rule(file.access, path.to_str().filter(|_| is_one_file || !is_too_wide(policy, path, file.access))?, "")
}

fn file_rules(policy: &Policy<'_>, file: &FileEffect<'_>) -> Remedy {
    file.location.forms().map(|path| file_rule(policy, file, path)).collect()
}

fn for_reading(policy: &Policy<'_>, file: &FileEffect<'_>) -> Remedy {
    let grant = |path| match folder_of(policy, path, Access::Read) {
        Some(folder) => path_rule(Access::Read, folder, "/**"),
        None => file_rule(policy, file, path),
    };
    file.location.forms().map(grant).collect()
}

/// Returns the directories that would bring the file inside. None would if the settings exclude it.
fn directories(policy: &Policy<'_>, file: &FileEffect<'_>) -> Remedy {
    let grant = |path: &Path| {
        let is_excluded = policy.switches.excluded_directories.iter().any(|folder| paths::may_lie_in(path, folder));
        folder_of(policy, path, Access::Write).filter(|_| !is_excluded).map(|folder| Grant::Directory(folder.into()))
    };
    file.location.real.iter().map(|path| grant(path)).collect()
}

/// Returns the remedy for the file of a file tool.
pub(crate) fn for_file(policy: &Policy<'_>, file: &FileEffect<'_>) -> Remedy {
    if file.access == Access::Read {
        return for_reading(policy, file);
    }
    let folders = if policy.is_inside(&file.location) { Some(Vec::new()) } else { directories(policy, file) };
    match folders {
        Some(folders) if policy.accepts_edits() => Some(folders),
        Some(folders) if policy.mode == Mode::Default => {
            Some([Grant::AcceptEdits].into_iter().chain(folders).collect())
        }
        _ => file_rules(policy, file),
    }
}

/// Returns the remedy for a file that a command names. `may_write` says whether it could write a file that is inside.
pub(crate) fn for_shell_file(policy: &Policy<'_>, file: &FileEffect<'_>, may_write: bool) -> Remedy {
    match file.access {
        Access::Read => for_reading(policy, file),
        Access::Write if file.word.is_some_and(|word| word.is_removal) => None,
        Access::Write => may_write.then(|| directories(policy, file)).flatten().or_else(|| file_rules(policy, file)),
    }
}
