//! Looks into a folder that is used whole, for what could not be used by name.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use crate::paths::{Access, FileKind, Location, Reach};
use crate::{Lowered, Rule, limits, matcher, safety};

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
    /// The folder holds this file, which a rule restricts, or this link, which leads out of it.
    Found(PathBuf),
    /// The folder is too large, or could not be read.
    Unfinished,
}

/// `spreads` is for a folder that is copied or moved: its protected files and its links then take effect elsewhere.
pub(crate) fn scan(call: &Lowered<'_>, (location, reach, access): (&Location, &Reach, Access), spreads: bool) -> Scan {
    let policy = call.policy;
    let (anchors, minds_links) = (policy.anchors, spreads || *reach == Reach::Linked);
    let reaches_in = |rule: &Rule| {
        matcher::path_pattern(rule, call, access).is_some_and(|own| location.forms().any(|form| own.reaches_into(form)))
    };
    if *reach == Reach::Itself || !(minds_links || policy.rules.iter().any(|set| set.restrictions().any(reaches_in))) {
        return Scan::Clear;
    }
    let is_restricted = |path: &Path| {
        let mut rules = policy.rules.iter().flat_map(|set| set.for_path(path));
        rules.any(|rule| rule.is_restriction() && matcher::matches_path(rule, call, access, path))
    };
    for folder in location.real.iter().filter(|folder| anchors.is_folder(folder)) {
        let mut found = None;
        let is_finished = anchors.files.walk(folder, reach, &mut |path, kind| {
            let below = path.strip_prefix(folder).unwrap_or(path);
            let leads_away = || !anchors.locate(path).real.iter().all(|real| real.starts_with(folder));
            if (spreads && safety::is_protected(below, &[]))
                || (minds_links && kind == FileKind::Link && leads_away())
                || (kind != FileKind::Folder && location.forms().any(|form| is_restricted(&form.join(below))))
            {
                found = Some(path.to_owned());
            }
            found.is_none() && call.budget.spend(1).is_some()
        });
        if !is_finished {
            return found.map_or(Scan::Unfinished, Scan::Found);
        }
    }
    Scan::Clear
}
