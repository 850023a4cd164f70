//! Writes and removals that need a person's approval whatever the allow rules say.

use std::path::{Path, PathBuf};

use super::shell::{HOLE, Word, base_name};
use crate::files::may_lie_in;
use crate::platform::SYSTEM;

const WRITERS: &str =
    "chmod cp curl dd install ln mkdir mv patch perl rm rsync sed sort tar tee touch truncate unzip wget";
const PROTECTED_FOLDERS: &[&str] =
    &[".agents", ".cargo", ".claude", ".devcontainer", ".git", ".husky", ".idea", ".mvn", ".vscode", ".yarn"];
const PROTECTED_FILES: &[&str] = &[
    ".bash_aliases",
    ".bash_login",
    ".bash_logout",
    ".bash_profile",
    ".bashrc",
    ".bazeliskrc",
    ".bazelrc",
    ".bazelversion",
    ".bunfig.toml",
    ".claude.json",
    ".devcontainer.json",
    ".envrc",
    ".gitconfig",
    ".gitmodules",
    ".lefthook.yaml",
    ".lefthook.yml",
    ".mcp.json",
    ".npmrc",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    ".pnpmfile.cjs",
    ".pre-commit-config.yaml",
    ".profile",
    ".ripgreprc",
    ".yarnrc",
    ".yarnrc.yml",
    ".zlogin",
    ".zlogout",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    "bunfig.toml",
    "gradle-wrapper.properties",
    "lefthook.yaml",
    "lefthook.yml",
    "maven-wrapper.properties",
    "pyrightconfig.json",
];

/// Whether writing here could make code run later, or change the rules. `configuration` lists further such folders.
pub(super) fn is_protected(path: &Path, configuration: &[PathBuf]) -> bool {
    let folded = SYSTEM.to_posix(&path.to_string_lossy()).to_lowercase();
    let names: Vec<_> = folded.split('/').collect();
    let is_protected_folder = |(at, name): (usize, &&str)| match (*name, names.get(at + 1)) {
        (".claude", Some(&"worktrees")) => false,
        (".config", Some(&"git")) => true,
        _ => PROTECTED_FOLDERS.contains(name),
    };
    names.iter().enumerate().any(is_protected_folder)
        || names.last().is_some_and(|name| PROTECTED_FILES.contains(name))
        || configuration.iter().any(|folder| may_lie_in(path, folder))
}

/// Whether removing `path` takes a system folder, or one of `precious` with it.
pub(super) fn is_critical<'a>(path: &Path, precious: impl IntoIterator<Item = &'a Path>) -> bool {
    let is_near_root = path.parent().is_none_or(|parent| parent.parent().is_none() || parent == Path::new("/private"));
    is_near_root || precious.into_iter().any(|folder| may_lie_in(folder, path))
}

/// The same for an operand whose path is not known.
pub(super) fn may_be_critical(word: &Word) -> bool {
    let is_vague = |name: &str| name.trim_matches(['.', '*', '?', HOLE]).is_empty();
    match word.text.rsplit_once(HOLE) {
        // It is relative to a directory that is not known.
        None => word.text.split('/').all(is_vague),
        // An empty variable turns `"$D"/*` into `/*`.
        Some((head, tail)) => {
            let next = tail.strip_prefix('/').map(|rest| rest.split('/').next().unwrap_or_default());
            let names_known_folder =
                word.raw.starts_with('~') || ["HOME", "PWD"].iter().any(|name| word.raw.contains(name));
            next.is_some_and(|name| is_vague(name) || name.contains(['*', '?']))
                || tail.starts_with('*')
                || (!tail.contains('/') && (head == "/" || (head.is_empty() && names_known_folder)))
        }
    }
}

/// For a line that has no analysis, without its quotes. So are the next two.
pub(super) fn may_remove_anything(line: &str) -> bool {
    let is_recursive = |flag: &&str| flag.starts_with("--r") || (!flag.starts_with("--") && flag.contains(['r', 'R']));
    let is_wide = |path: &&str| {
        path.starts_with(['/', '~', '$', '{'])
            || path.starts_with("..")
            || path.starts_with(".[")
            || path.trim_matches(['.', '*', '/']).is_empty()
    };
    line.replace(['(', ')'], " ").replace('`', " $ ").split([';', '&', '|', '\n']).any(|command| {
        let arguments = command.split_whitespace().skip_while(|word| base_name(word) != "rm").skip(1);
        let (flags, operands): (Vec<_>, Vec<_>) = arguments.partition(|word| word.starts_with('-'));
        flags.iter().any(is_recursive) && (operands.is_empty() || operands.iter().any(is_wide))
    })
}

fn rough_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || ";&|()<>=`".contains(c))
}

pub(super) fn may_write(line: &str) -> bool {
    let is_to_a_file = |target: &str| {
        !matches!(target.as_bytes(), [b'&', b'0'..=b'9', ..]) && !target.trim_start().starts_with("/dev/null")
    };
    line.split('>').skip(1).any(is_to_a_file)
        || rough_words(line).any(|word| WRITERS.split(' ').any(|own| own == base_name(word)))
}

pub(super) fn names_protected(line: &str) -> bool {
    rough_words(line).any(|word| word.contains('.') && is_protected(Path::new(word), &[]))
}

/// A final `*`, a drive, or a folder directly on one.
pub(super) fn is_windows_sweep(path: &str) -> bool {
    path.ends_with('*')
        || path
            .get(1..)
            .and_then(|rest| rest.strip_prefix(':'))
            .is_some_and(|rest| !rest.trim_matches('/').contains('/'))
}
