//! Looks into a folder that is used whole, for what could not be used by name.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::paths::{Access, FileKind, Location, Reach};
use crate::reach::{Handover, IgnoreFiles, Links, Ripgrep};
use crate::{Lowered, Rule, limits, made, matcher, repository, safety};

/// How many more entries one call may look at.
pub(crate) struct Budget(Cell<usize>);

impl Budget {
    pub fn new() -> Self {
        Self(Cell::new(limits::SCANNED_FILES))
    }

    /// Returns `None` if fewer than `count` are left.
    pub fn spend(&self, count: usize) -> Option<()> {
        self.0.get().checked_sub(count).map(|left| self.0.set(left))
    }
}

#[derive(PartialEq)]
pub(crate) enum Scan {
    Clear,
    /// The folder holds this file, which a rule restricts, or this link or name, which may stand for another file.
    Found(PathBuf),
    /// The folder is too large, or could not be read.
    Unfinished,
}

/// What a scan looks for. Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Concern {
    /// Files that a deny or ask rule covers.
    Restricted,
    /// Ways out of the folder that the program would take.
    Escapes,
    /// Protected files and all links out, which take effect elsewhere when the folder is copied or moved.
    Spreading,
}

/// Returns whether a deny or ask rule covers this form of a path.
pub(crate) fn is_restricted(call: &Lowered<'_>, access: Access, path: &Path) -> bool {
    let mut rules = call.policy.rules.iter().flat_map(|set| set.for_path(path));
    rules.any(|rule| rule.is_restriction() && matcher::matches_path(rule, call, access, path))
}

/// Returns whether `xargs` would not pass this name on as it is.
pub(crate) fn is_split_by_xargs(name: &str) -> bool {
    name.contains(|c: char| c.is_whitespace() || "'\"\\".contains(c))
}

/// Returns the first thing of `concern` that a use of `location` takes in.
pub(crate) fn scan(
    call: &Lowered<'_>,
    (location, reach, access): (&Location, &Reach, Access),
    concern: Concern,
) -> Scan {
    let (anchors, spreads) = (call.policy.anchors, concern == Concern::Spreading);
    let (selection, links) = match reach {
        Reach::Itself => return Scan::Clear,
        Reach::Tracked(tracked) => return repository::scan(call, location, tracked),
        Reach::Selected(selection) => (Some(selection), selection.links),
        Reach::Linked => (None, Links::Followed),
        Reach::Tree | Reach::Ripgrep(_) => (None, if spreads { Links::Followed } else { Links::Skipped }),
    };
    let may_hold = |rule: &Rule| {
        matcher::path_pattern(rule, call, access)
            .is_some_and(|own| links != Links::Skipped || location.forms().any(|form| own.reaches_into(form)))
    };
    let minds_escapes = links != Links::Skipped && concern >= Concern::Escapes;
    if !minds_escapes && !call.policy.rules.iter().any(|set| set.restrictions().any(may_hold)) {
        return Scan::Clear;
    }
    let is_split = selection.is_some_and(|own| own.handover == Handover::Split);
    if let Some(name) = is_split.then(|| made::name_among(call, is_split_by_xargs)).flatten() {
        return Scan::Found(name.to_owned());
    }
    let unignored = match reach {
        Reach::Ripgrep(search) if made::changes_ignore_files(call) => {
            Some(Reach::Ripgrep(Arc::new(Ripgrep { ignore_files: IgnoreFiles::None, ..Ripgrep::clone(search) })))
        }
        _ => None,
    };
    for folder in location.real.iter().filter(|folder| anchors.is_folder(folder)) {
        let is_of_concern = |path: &Path, kind| {
            let below = path.strip_prefix(folder).unwrap_or(path);
            // The walk does not go through a link, so it cannot apply the tests to what is behind one.
            let hides_tree = || links == Links::Followed && kind == FileKind::Link && anchors.is_folder(path);
            let strays = || {
                let real = anchors.locate(path).real;
                real.iter()
                    .any(|real| (minds_escapes && !real.starts_with(folder)) || is_restricted(call, access, real))
            };
            match selection {
                Some(_) if hides_tree() => true,
                Some(own) if path == folder || !own.may_select(below, kind) => false,
                Some(own) if is_split && is_split_by_xargs(&own.printed(below)) => true,
                _ => {
                    (spreads && safety::is_protected(below, &[]))
                        || (links != Links::Skipped && kind == FileKind::Link && strays())
                        || (kind != FileKind::Folder
                            && location.forms().any(|form| is_restricted(call, access, &form.join(below))))
                }
            }
        };
        let mut found = None;
        let is_finished = anchors.files.walk(folder, unignored.as_ref().unwrap_or(reach), &mut |path, kind| {
            found = is_of_concern(path, kind).then(|| path.to_owned());
            found.is_none() && call.budget.spend(1).is_some()
        });
        if !is_finished {
            return found.map_or(Scan::Unfinished, Scan::Found);
        }
    }
    Scan::Clear
}
