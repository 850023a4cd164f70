//! What the end of a path tells when the rest is known only at run time, as in `"$dir/main.py"`.

use std::path::{Path, PathBuf};

use crate::paths::{self, Access, FileKind, Reach};
use crate::rules::Scope;
use crate::shell::{FileUse, HOLE, Shell};
use crate::{Lowered, Rule, SYSTEM, System, matcher, scan};

/// An entry on the disk through which a restricted file can be reached.
pub(crate) struct Entrance {
    /// Its name in folded case, or `None` for a folder, below which any name may be restricted.
    name: Option<String>,
    path: PathBuf,
}

/// Returns whether no value of the word's holes names a file under `rule`.
pub(crate) fn rules_out(rule: &Rule, call: &Lowered<'_>, file: &FileUse) -> bool {
    // An `Edit` rule also covers the folders that a command is yet to make.
    let Scope::Files(Access::Read, pattern) = &rule.pattern.scope else { return false };
    let outline = file.word.outline();
    let name = outline.rsplit('/').next().unwrap_or_default();
    let ending = name.rsplit(HOLE).next().unwrap_or_default();
    let is_whole = ending == name;
    let is_plain = matches!(call.line(), Some((Shell::Bash, _)))
        && SYSTEM != System::Windows
        && (file.word.has_hole() || file.directories.is_none())
        && !file.word.splits
        && !file.word.is_glob()
        && file.reach == Reach::Itself
        && file.sources.is_empty()
        && call.links.is_empty()
        && !ending.trim_matches('.').is_empty()
        && (is_whole || file.access == Access::Read);
    if !is_plain || pattern.may_end_in(&name.replace(HOLE, "")) {
        return false;
    }
    let ending = paths::fold_text(ending);
    let may_be_named = |entrance: &&Entrance| {
        entrance.name.as_ref().is_none_or(|own| if is_whole { *own == ending } else { own.ends_with(&ending) })
    };
    call.entrances.get_or_init(|| entrances(call)).as_ref().is_some_and(|all| {
        !all.iter().filter(may_be_named).any(|own| matcher::matches_path(rule, call, Access::Read, &own.path))
    })
}

/// Looks wherever a `Read` restriction could match. Returns `None` if there is too much to look at.
fn entrances(call: &Lowered<'_>) -> Option<Vec<Entrance>> {
    let (anchors, mut found) = (call.policy.anchors, Vec::new());
    let rules = call.policy.rules.iter().flat_map(|set| set.restrictions());
    let mut bases: Vec<_> =
        rules.filter_map(|rule| Some(&matcher::path_pattern(rule, call, Access::Read)?.folder)).collect();
    bases.sort_unstable();
    bases.dedup();
    let mut note = |path: &Path, is_link: bool| {
        let forms = [path.to_owned()].into_iter().chain(is_link.then(|| anchors.files.resolve(path)));
        for form in forms.filter(|form| scan::is_restricted(call, Access::Read, form)) {
            let name = (!anchors.is_folder(path)).then(|| paths::fold_text(&paths::file_name(path)));
            found.push(Entrance { name, path: form });
        }
    };
    let mut walked: Option<&PathBuf> = None;
    for base in bases.into_iter().filter(|base| anchors.files.kind(base).is_some()) {
        let real = anchors.files.resolve(base);
        note(base, false);
        note(&real, false);
        let is_seen = real == *base && walked.is_some_and(|above| base.starts_with(above));
        if !is_seen && anchors.is_folder(base) {
            walked = (real == *base).then_some(base);
            let mut visit = |path: &Path, kind| {
                note(path, kind == FileKind::Link);
                call.budget.spend(1).is_some()
            };
            anchors.files.walk(&real, &Reach::Tree, &mut visit).then_some(())?;
        }
    }
    Some(found)
}
