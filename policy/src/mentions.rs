//! Words that may or may not be paths. They can bring an objection, and they never need a ground.

use std::path::{Path, PathBuf};

use crate::effect::{Effect, FileEffect, Unknown};
use crate::paths::{Access, FileKind, Location};
use crate::shell::{FileUse, Mention};
use crate::{Lowered, Rule, matcher, operands, safety};

/// Returns the effects of a word that is only mentioned. A word whose value is unknown has none, unless its text shows
/// a protected path.
pub(crate) fn effects<'a>(call: &Lowered<'_>, file: &'a FileUse, mention: Mention) -> Vec<Effect<'a>> {
    let (policy, word, access) = (call.policy, &file.word, file.access);
    if mention == Mention::Revision {
        let is_file = may_exist(call, file);
        let unknowns = [Unknown::Path(file), Unknown::Word(&word.raw)];
        return unknowns.into_iter().filter(|_| is_file).map(Effect::Unknown).collect();
    }
    let bears_on_it = |rule: &Rule| matcher::path_pattern(rule, call, access).is_some();
    if access == Access::Read && !policy.rules.iter().any(|set| set.restrictions().any(bears_on_it)) {
        return Vec::new();
    }
    let unknown_if = |is_suspect: bool| Vec::from_iter(is_suspect.then_some(Effect::Unknown(Unknown::Path(file))));
    if word.has_hole() {
        return unknown_if(access == Access::Write && safety::is_protected(Path::new(&word.text), &[]));
    }
    // If the shell's directory is unknown, the one that it started in is the best guess.
    let placed = file
        .directories
        .is_none()
        .then(|| FileUse { directories: Some([call.action.cwd.clone()].into()), ..file.clone() });
    let placed = placed.as_ref().unwrap_or(file);
    if operands::is_uncertain(call, file) {
        return unknown_if((access == Access::Write && mention == Mention::Path) || may_exist(call, placed));
    }
    if access == Access::Read && !word.is_glob() && !may_exist(call, placed) {
        return Vec::new();
    }
    // A glob that could not be expanded in full may match anything.
    let Some(locations) = operands::locations(call, placed) else { return unknown_if(true) };
    let is_restricted = |path: &Path| {
        let mut rules = policy.rules.iter().flat_map(|set| set.for_path(path));
        rules.any(|rule| rule.is_restriction() && matcher::matches_path(rule, call, access, path))
    };
    let exists = |path: &Path| match policy.anchors.files.kind(path) {
        Some(FileKind::Folder) => mention == Mention::Path,
        kind => kind.is_some(),
    };
    let counts = |location: &Location| {
        let is_guarded = |path: &Path| is_restricted(path) || safety::is_protected(path, policy.configuration);
        match access {
            Access::Read => location.forms().any(is_restricted) && location.forms().any(exists),
            Access::Write => mention == Mention::Path || location.forms().any(is_guarded),
        }
    };
    let effect = |location| Effect::File(FileEffect { access, location, reach: &file.reach, word: Some(file) });
    locations.into_iter().filter(counts).map(effect).collect()
}

/// Returns false if one look at the disk shows that the word names nothing.
fn may_exist(call: &Lowered<'_>, FileUse { word, directories, .. }: &FileUse) -> bool {
    let anchors = call.policy.anchors;
    // Looking at a share would contact its machine. Such a word is asked about for itself.
    if crate::SYSTEM.names_a_share(&word.text) {
        return false;
    }
    let has_it = |directory: &PathBuf| anchors.files.kind(&word.path(directory, &anchors.home)).is_some();
    directories.as_ref().is_none_or(|all| all.iter().any(has_it))
}
