//! The paths that a shell command's operands and redirects may mean.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::paths::{self, FileKind, Location};
use crate::shell::{FileUse, HOLE, SimpleCommand, Word};
use crate::{Lowered, SYSTEM, System, limits, made};

/// Returns whether Windows may read the operand otherwise than we would. PowerShell has no `/c/` for a drive.
pub(crate) fn is_uncertain(call: &Lowered<'_>, FileUse { word, .. }: &FileUse) -> bool {
    SYSTEM == System::Windows
        && match call.tool {
            "PowerShell" => SYSTEM.is_uncertain(&word.raw),
            // Globs are expanded with no regard to drives or backslashes.
            _ if word.is_glob() && (word.text.starts_with('/') || word.text.contains([':', '\\'])) => true,
            _ => !word.has_hole() && SYSTEM.is_uncertain(&SYSTEM.to_native(&word.text)),
        }
}

/// Returns every path that `file` may mean, or `None` if they cannot be told.
pub(crate) fn locations(call: &Lowered<'_>, file: &FileUse) -> Option<Vec<Location>> {
    let (anchors, mut found) = (call.policy.anchors, paths_of(call, &file.word, file)?);
    if !file.sources.is_empty() {
        let sources: Vec<_> = file.sources.iter().map(|source| paths_of(call, source, file)).collect::<Option<_>>()?;
        let names: Vec<_> = sources.iter().flatten().map(|source| source.file_name().unwrap_or_default()).collect();
        call.budget.spend(found.len() * names.len())?;
        // What does not exist yet may be a folder by the time the command runs.
        let landings = |path: &PathBuf| {
            let inside = names.iter().filter(|_| !anchors.is_file(path)).map(|name| path.join(name));
            inside.chain((!anchors.is_folder(path)).then(|| path.clone())).collect::<Vec<_>>()
        };
        found = found.iter().flat_map(landings).collect();
    }
    Some(found.iter().map(|path| anchors.locate(path)).collect())
}

/// Returns the word itself and what it matches as a glob, from each directory that the shell may be in.
pub(crate) fn paths_of(call: &Lowered<'_>, word: &Word, file: &FileUse) -> Option<Vec<PathBuf>> {
    let (home, root) = (&call.policy.anchors.home, [PathBuf::from("/")]);
    let directories = if word.in_home || word.text.starts_with('/') { &root } else { file.directories.as_deref()? };
    if word.has_hole() || word.text.len() > limits::PATH_BYTES {
        return None;
    }
    call.budget.spend(directories.len())?;
    let mut found: Vec<_> = directories.iter().map(|directory| word.path(directory, home)).collect();
    // Looking at a share would contact its machine.
    if SYSTEM == System::Windows && found.iter().any(|path| paths::is_uncertain(path)) {
        return None;
    }
    for directory in directories.iter().filter(|_| word.is_glob()) {
        found.extend(expand(call, word, if word.in_home { home } else { directory }, file)?);
    }
    follow_new_links(call, &mut found, file)?;
    Some(found)
}

fn follow_new_links(call: &Lowered<'_>, found: &mut Vec<PathBuf>, file: &FileUse) -> Option<()> {
    for index in (0..found.len()).take_while(|_| !call.links.is_empty()) {
        found.extend(made::through_links(call, &found[index], file)?);
    }
    Some(())
}

const SHELL_MATCHING: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: false, require_literal_leading_dot: true };

/// Returns the paths that a glob matches, or `None` if they cannot all be looked at.
fn expand(call: &Lowered<'_>, word: &Word, directory: &Path, file: &FileUse) -> Option<Vec<PathBuf>> {
    let (mut found, segments) = (vec![directory.to_owned()], word.segments());
    for (index, (segment, pattern)) in segments.iter().enumerate().skip(usize::from(word.in_home)) {
        let Some(pattern) = pattern else {
            found.iter_mut().for_each(|path| path.push(segment));
            continue;
        };
        follow_new_links(call, &mut found, file)?;
        let pattern = Pattern::new(pattern).ok()?;
        let is_match = |path: &PathBuf| pattern.matches_with(&paths::file_name(path), SHELL_MATCHING);
        let mut matches = Vec::new();
        for folder in &found {
            let entries = call.policy.anchors.files.list(folder)?;
            call.budget.spend(entries.len() + call.links.len() + 1)?;
            let links = call.links.iter().filter(|link| link.bears_on(file) && link.path.parent() == Some(folder));
            matches.extend(entries.into_iter().chain(links.map(|link| link.path.clone())).filter(is_match));
            // In dash, and in bash before 5.2, `.*` matches the folder itself and its parent too.
            let implied = [".", ".."].into_iter().filter(|name| pattern.matches_with(name, SHELL_MATCHING));
            matches.extend(implied.map(|name| folder.join(name)));
            if matches!(*segment, "**" | "***") && index + 1 < segments.len() {
                matches.extend(folders_from(call, folder, *segment == "***")?);
            }
        }
        matches.sort_unstable();
        matches.dedup();
        found = matches;
    }
    Some(found)
}

/// Returns what `**/` matches in zsh: the folder, and those at any depth below it that are not hidden.
fn folders_from(call: &Lowered<'_>, top: &Path, follows_links: bool) -> Option<Vec<PathBuf>> {
    let (files, mut found, mut next) = (&call.policy.anchors.files, vec![top.to_owned()], 0);
    while let Some(folder) = found.get(next) {
        let (entries, real) = (files.list(folder)?, files.resolve(folder));
        call.budget.spend(entries.len() + 1)?;
        let descends = |entry: &PathBuf| {
            let name = entry.file_name().unwrap_or_default();
            !name.as_encoded_bytes().starts_with(b".")
                && files.kind(entry) == Some(FileKind::Folder)
                && (follows_links || files.resolve(entry) == real.join(name))
        };
        found.extend(entries.into_iter().filter(descends));
        next += 1;
    }
    Some(found)
}

/// Returns whether a glob may expand to a word that starts with `-`, from a file that exists or that the line makes.
pub(crate) fn may_become_option(call: &Lowered<'_>, command: &SimpleCommand, file: &FileUse) -> bool {
    if !file.word.is_glob() || !file.word.outline().starts_with([HOLE, '-']) {
        return false;
    }
    let first = file.word.segments().into_iter().next().and_then(|(_, pattern)| Pattern::new(&pattern?).ok());
    let may_match = |name: &str| first.as_ref().is_none_or(|pattern| pattern.matches(name));
    let is_option =
        |entry: &PathBuf| Some(paths::file_name(entry)).is_some_and(|own| own.starts_with('-') && may_match(&own));
    let holds_option =
        |folder: &PathBuf| call.policy.anchors.files.list(folder).is_none_or(|all| all.iter().any(is_option));
    made::may_make_option(call, command) || file.directories.as_ref().is_none_or(|all| all.iter().any(holds_option))
}
