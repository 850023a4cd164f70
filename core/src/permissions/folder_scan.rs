//! Looks into a folder that is used whole, for what could not be used by name.

use std::path::{Path, PathBuf};

use ignore::overrides::OverrideBuilder;
use ignore::{Walk, WalkBuilder};

use super::assess::Assessor;
use super::path::{Access, Location, Reach};
use super::rule::Rule;
use super::safety;

#[derive(PartialEq)]
pub(super) enum Scan {
    Clear,
    Guarded(PathBuf),
    /// It is too large, or could not be read.
    Unfinished,
}

fn entries(folder: &Path, reach: &Reach) -> Walk {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false);
    if let Reach::Unignored(glob) = reach {
        let mut only = OverrideBuilder::new(folder);
        // A list of globs is the host's own syntax, and one with a folder depends on where the tool stands.
        let is_single = |glob: &str| !glob.contains([' ', '/']) && (glob.contains('{') || !glob.contains(','));
        let glob = glob.as_deref().map(|glob| glob.trim_start_matches("**/"));
        if glob.is_none_or(|glob| is_single(glob) && only.add(glob).is_ok())
            && let Ok(only) = only.build()
        {
            walk.overrides(only).parents(true).git_ignore(true).ignore(true).add_custom_ignore_filename(".rgignore");
        }
    }
    walk.build()
}

impl Assessor<'_> {
    /// Takes `count` from the entries that this call may still look at.
    pub fn spend(&self, count: usize) -> Option<()> {
        self.entries_left.get().checked_sub(count).map(|left| self.entries_left.set(left))
    }

    /// `spreads` is for a folder that is copied or moved: its protected files and its links then take effect elsewhere.
    pub fn scan(&self, location: &Location, reach: &Reach, access: Access, spreads: bool) -> Scan {
        let gate = self.gate;
        let minds_links = spreads || *reach == Reach::Linked;
        let reaches_in = |rule: &Rule| {
            rule.path(access).is_some_and(|pattern| location.forms().any(|form| pattern.reaches_into(form)))
        };
        if *reach == Reach::Itself || !(minds_links || gate.restrictions().any(reaches_in)) {
            return Scan::Clear;
        }
        let is_restricted = |path: &Path| !gate.restrictions_on(path, access).is_empty();
        for folder in location.real.iter().filter(|folder| folder.is_dir()) {
            for entry in entries(folder, reach) {
                let entry = match entry {
                    Ok(entry) if self.spend(1).is_some() => entry,
                    Err(error) if error.io_error().is_none_or(crate::files::is_out_of_reach) => continue,
                    _ => return Scan::Unfinished,
                };
                let below = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                let leads_away = || !gate.anchors.locate(entry.path()).real.iter().all(|real| real.starts_with(folder));
                if (spreads && safety::is_protected(below, &[]))
                    || (minds_links && entry.path_is_symlink() && leads_away())
                    || (entry.file_type().is_some_and(|kind| !kind.is_dir())
                        && location.forms().any(|form| is_restricted(&form.join(below))))
                {
                    return Scan::Guarded(entry.into_path());
                }
            }
        }
        Scan::Clear
    }
}
