//! The objections that no allow rule lifts: protected paths, critical removals, and whatever is unclear about a call.

use std::path::{Path, PathBuf};

use crate::effect::{Effect, FileEffect, Run, Unknown};
use crate::findings::{Findings, abridge};
use crate::paths::{self, Access, Location, Reach, may_lie_in};
use crate::shell::{FileUse, HOLE, Shell, SimpleCommand, Word, base_name};
use crate::tools::Kind;
use crate::{Lowered, Mode, ReasonKind, SYSTEM, System, limits};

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

pub(crate) fn check(call: &Lowered<'_>, found: &mut Findings) {
    let tool = call.tool;
    if call.info.needs_person {
        found.ask(ReasonKind::NeedsPerson, || format!("{tool} is marked by its server as needing a person"));
    }
    if call.info.is_unresolved {
        found.ask(ReasonKind::UnclearInput, || format!("no server has said which tool {} is", abridge(tool)));
    }
    if call.kind == Some(Kind::Question) {
        found.ask(ReasonKind::Question, || "the tool puts a question to the user".into());
    }
    call.effects.iter().for_each(|effect| check_clarity(call, effect, found));
    check_effects(call, found);
}

/// Runs the checks on what a call reads and changes.
pub(crate) fn check_effects(call: &Lowered<'_>, found: &mut Findings) {
    if call.policy.mode == Mode::Plan && call.changes_files() {
        found.ask(ReasonKind::PlanMode, || "plan mode changes no files".into());
    }
    call.effects.iter().for_each(|effect| check_outside(call, effect, found));
    check_writes(call, found);
}

fn check_clarity(call: &Lowered<'_>, effect: &Effect<'_>, found: &mut Findings) {
    let message = match effect {
        Effect::Unknown(Unknown::Field(field)) => {
            let fault = if call.action.input.contains_key(*field) {
                "cannot be checked"
            } else {
                "is missing; see the option `tools`"
            };
            format!("the {field} of this {} call {fault}", call.tool)
        }
        Effect::Unknown(Unknown::Word(word)) => {
            format!("it is not certain what {} means on this system", abridge(word))
        }
        Effect::File(file) if file.location.real.iter().any(|real| real.as_os_str() == paths::UNRESOLVED) => {
            match SYSTEM {
                System::Linux => "the path is too long to tell where it leads".into(),
                _ => format!("it is not certain where {} leads on this system", abridge(&file.location.name())),
            }
        }
        // The working directories, the sandbox and an agent's tools restrict calls as rules do.
        Effect::Unknown(Unknown::Unmapped(cause)) => {
            let blocks = [Access::Read, Access::Write].into_iter().any(|access| call.policy.blocks_outside(access));
            let names_files = matches!(call.kind, Some(Kind::Shell(_) | Kind::File(..) | Kind::Search));
            let is_confined = call.policy.switches.sandbox.is_some() && call.line().is_some();
            if (blocks && names_files) || is_confined || !call.policy.tool_lists.is_empty() {
                found.ask(ReasonKind::UnmappedInput, || (*cause).to_owned());
            }
            return;
        }
        _ => return,
    };
    found.ask(ReasonKind::UnclearInput, || message);
}

/// Applies the settings that block reads or writes outside the working directories.
fn check_outside(call: &Lowered<'_>, effect: &Effect<'_>, found: &mut Findings) {
    let (policy, kind) = (call.policy, ReasonKind::OutsideBlocked);
    let is_settings = |path: &Path| {
        let folded = SYSTEM.ignores_case().then(|| paths::fold(path));
        let named = folded.as_deref().unwrap_or(path);
        let is_named_so = named.parent().is_some_and(|folder| folder.ends_with(".claude"))
            && paths::file_name(named).starts_with("settings");
        is_named_so || policy.configuration.iter().any(|file| file == path)
    };
    match effect {
        Effect::File(FileEffect { access, location, word: None, .. }) => {
            let changes_settings = || *access == Access::Write && location.forms().any(is_settings);
            if policy.blocks_outside(*access) && (!policy.is_inside(location) || changes_settings()) {
                found.deny(kind, || format!("The settings keep {} from {}.", call.tool, abridge(&location.name())));
            }
        }
        _ if !policy.blocks_outside(Access::Read) => {}
        Effect::File(file) if policy.is_inside(&file.location) => {}
        Effect::File(FileEffect { word: Some(file), .. }) | Effect::Unknown(Unknown::Path(file)) => {
            found.ask(kind, || format!("{} may be outside the working directories", abridge(&file.word.raw)));
        }
        Effect::Unknown(Unknown::Code(cause)) => {
            found.ask(kind, || format!("the command has {cause}, and may read outside the working directories"));
        }
        Effect::Run(Run { command: Some(command), .. }) => {
            for word in outside_words(call, command) {
                found.ask(kind, || format!("{} is outside the working directories", abridge(&word.raw)));
            }
        }
        _ => {}
    }
}

/// Any program's argument that looks like a path is taken for one.
fn outside_words<'a>(call: &Lowered<'_>, command: &'a SimpleCommand) -> impl Iterator<Item = &'a Word> {
    let (anchors, words) = (call.policy.anchors, command.words.iter().enumerate());
    words.filter(|(index, _)| !command.programs.contains(index)).map(|(_, word)| word).filter(move |word| {
        let path = &*SYSTEM.to_posix(word.text.rsplit('=').next().unwrap_or_default());
        let is_path = (path.starts_with(['/', '~']) || path.contains("../")) && path != "/dev/null";
        is_path
            && path.len() <= limits::PATH_BYTES
            && !call.policy.is_inside(&anchors.locate(&anchors.absolute(&SYSTEM.to_native(path), &call.action.cwd)))
    })
}

/// Finds writes to protected paths, which `bypassPermissions` permits, and critical removals, which it does not.
fn check_writes(call: &Lowered<'_>, found: &mut Findings) {
    for effect in &call.effects {
        if call.policy.mode != Mode::BypassPermissions
            && let Some(message) = protected_write(call, effect)
        {
            found.ask(ReasonKind::ProtectedPath, || message);
        }
        let is_critical = match effect {
            Effect::File(FileEffect { location, word: Some(file), .. }) if file.is_removal => {
                removes_too_much(call, file, location)
            }
            Effect::Unknown(Unknown::Path(file)) if file.is_removal => may_be_critical(&file.word),
            Effect::Unknown(Unknown::Code(cause)) if may_remove_anything(&unquoted_line(call)) => {
                found.ask(ReasonKind::CriticalRemoval, || format!("the command has {cause}, and may remove anything"));
                continue;
            }
            _ => continue,
        };
        let raw = effect.word().map_or("", |file| &file.word.raw);
        let message = || format!("removing {} could destroy a whole project, home or system", abridge(raw));
        if call.tool == "PowerShell" && ((is_critical && matches!(effect, Effect::File(_))) || is_windows_sweep(raw)) {
            found.deny(ReasonKind::CriticalRemoval, message);
        } else if is_critical {
            found.ask(ReasonKind::CriticalRemoval, message);
        }
    }
}

fn unquoted_line(call: &Lowered<'_>) -> String {
    let (shell, line) = call.line().unwrap_or((Shell::Bash, ""));
    line.replace("\\\n", "").replace('\\', if shell == Shell::Bash { "" } else { "/" }).replace(['"', '\''], "")
}

fn protected_write(call: &Lowered<'_>, effect: &Effect<'_>) -> Option<String> {
    match effect {
        Effect::File(FileEffect { access: Access::Write, location, reach, .. }) => {
            let own = location.forms().find(|form| is_protected(form, call.policy.configuration));
            let holds =
                || **reach != Reach::Itself && location.forms().any(|form| is_protected(&form.join("git"), &[]));
            own.map(|form| format!("{} is a protected path", abridge(&form.to_string_lossy())))
                .or_else(|| holds().then(|| format!("{} holds a protected path", abridge(&location.name()))))
        }
        Effect::Unknown(Unknown::Path(FileUse { access: Access::Write, word, .. })) => {
            let written = word.raw.replace(['$', '\'', '"', '\\'], "").replace(['{', '}', ','], "/");
            is_protected(Path::new(written.trim_end_matches('/')), &[])
                .then(|| format!("{} may be a protected path", abridge(&word.raw)))
        }
        Effect::Unknown(Unknown::Code(cause)) => {
            let line = unquoted_line(call);
            ((call.tool == "PowerShell" || may_write(&line)) && names_protected(&line))
                .then(|| format!("the command has {cause}, and may write to a protected path"))
        }
        _ => None,
    }
}

fn removes_too_much(call: &Lowered<'_>, file: &FileUse, location: &Location) -> bool {
    let anchors = call.policy.anchors;
    let precious = [&*anchors.start, &anchors.home, &call.action.cwd];
    let added = || call.policy.directories.iter().filter(|directory| **directory != anchors.start);
    let outline = file.word.outline();
    let name = outline.rsplit('/').next().unwrap_or_default();
    let takes_everything = name.trim_matches([HOLE, '.']).is_empty();
    let is_emptied = |folder: &Path| {
        folder != anchors.start
            && (added().any(|directory| directory.starts_with(folder))
                || (takes_everything && is_critical(folder, precious)))
    };
    // A glob empties the folder that its matches are named in, and not one that a link among them leads to.
    location.forms().any(|path| is_critical(path, precious))
        || (name.contains(HOLE)
            && location
                .forms()
                .filter(|form| form.file_name() == location.named[0].file_name())
                .filter_map(Path::parent)
                .any(is_emptied))
}

/// Whether writing here could make code run later, or change the rules. `configuration` lists further such folders.
pub(crate) fn is_protected(path: &Path, configuration: &[PathBuf]) -> bool {
    let folded = paths::fold_text(&SYSTEM.to_posix(&path.to_string_lossy()));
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
fn is_critical<'a>(path: &Path, precious: impl IntoIterator<Item = &'a Path>) -> bool {
    let is_near_root = path.parent().is_none_or(|parent| parent.parent().is_none() || parent == Path::new("/private"));
    is_near_root || precious.into_iter().any(|folder| may_lie_in(folder, path))
}

/// The same for an operand whose path is not known.
fn may_be_critical(word: &Word) -> bool {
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
fn may_remove_anything(line: &str) -> bool {
    let is_recursive = |flag: &&str| flag.starts_with("--r") || (!flag.starts_with("--") && flag.contains(['r', 'R']));
    let is_wide = |path: &&str| {
        path.starts_with(['/', '~', '$', '{'])
            || path.starts_with("..")
            || path.starts_with(".[")
            || path.trim_matches(['.', '*', '/']).is_empty()
    };
    let may_be_rm = |word: &str| base_name(word) == "rm" || word.starts_with('$');
    line.replace(['(', ')'], " ").replace('`', " $ ").split([';', '&', '|', '\n']).any(|command| {
        let arguments = command.split_whitespace().skip_while(|word| !may_be_rm(word)).skip(1);
        let (flags, operands): (Vec<_>, Vec<_>) = arguments.partition(|word| word.starts_with('-'));
        flags.iter().any(is_recursive) && (operands.is_empty() || operands.iter().any(is_wide))
    })
}

fn rough_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || ";&|()<>=`".contains(c))
}

fn may_write(line: &str) -> bool {
    let is_to_a_file = |target: &str| {
        !matches!(target.as_bytes(), [b'&', b'0'..=b'9', ..]) && !target.trim_start().starts_with("/dev/null")
    };
    line.split('>').skip(1).any(is_to_a_file)
        || rough_words(line).any(|word| WRITERS.split(' ').any(|own| own == base_name(word)))
}

fn names_protected(line: &str) -> bool {
    rough_words(line).any(|word| word.contains('.') && is_protected(Path::new(word), &[]))
}

/// A final `*`, a drive, or a folder directly on one.
fn is_windows_sweep(path: &str) -> bool {
    path.ends_with('*')
        || path
            .get(1..)
            .and_then(|rest| rest.strip_prefix(':'))
            .is_some_and(|rest| !rest.trim_matches('/').contains('/'))
}
