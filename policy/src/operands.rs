//! The paths that a shell command's operands and redirects may mean.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::paths::{self, Location};
use crate::shell::{FileUse, Word};
use crate::{Lowered, SYSTEM, System, limits};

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
fn paths_of(call: &Lowered<'_>, word: &Word, file: &FileUse) -> Option<Vec<PathBuf>> {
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
        found.extend(expand(call, word, if word.in_home { home } else { directory })?);
    }
    Some(found)
}

/// Returns the paths that a glob matches, or `None` if they cannot all be looked at.
fn expand(call: &Lowered<'_>, word: &Word, directory: &Path) -> Option<Vec<PathBuf>> {
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let mut found = vec![directory.to_owned()];
    for (segment, pattern) in word.segments().into_iter().skip(usize::from(word.in_home)) {
        let Some(pattern) = pattern else {
            found.iter_mut().for_each(|path| path.push(segment));
            continue;
        };
        let pattern = Pattern::new(&pattern).ok()?;
        let mut matches = Vec::new();
        for folder in &found {
            let entries = call.policy.anchors.files.list(folder)?;
            call.budget.spend(entries.len() + 1)?;
            matches.extend(entries.into_iter().filter(|entry| pattern.matches_with(&paths::file_name(entry), options)));
            // Before bash 5.2, `.*` matches the parent too.
            matches.extend(pattern.matches_with("..", options).then(|| folder.join("..")));
        }
        found = matches;
    }
    Some(found)
}
