//! The skills of folders below the start directory, which are read when a session first touches a file there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;

use super::powers::{Loader, Powers};
use super::{Current, Shared};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::files::Stamp;
use crate::runtime::lock;
use crate::settings::Reread;
use crate::skills::{self, Catalog, Scan, Shelves, Skill};
use crate::source::{Source, Standing};
use crate::{files, limits};

pub(crate) struct Nested {
    /// Its folder, from the start directory.
    pub scope: String,
    pub catalog: Catalog,
    /// One for each skill of the catalog.
    pub powers: Vec<Powers>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

pub(super) fn is_git_ignored(start: &Path, folder: &Path) -> bool {
    let target = folder.to_owned();
    let mut walk = WalkBuilder::new(start);
    walk.hidden(false).ignore(false).git_global(false).require_git(false);
    let mut way = walk.filter_entry(move |entry| target.starts_with(entry.path())).build().flatten();
    !way.any(|entry| entry.path() == folder)
}

impl Shared {
    /// `None` if `folder` has no skills that may load.
    pub fn nested(&self, current: &Current, folder: &Path) -> Option<Arc<Nested>> {
        let (snapshot, start, options) = (&current.snapshot, &self.layout.anchors.start, &self.options.skills);
        if let Some(known) = lock(&snapshot.nested).get(folder) {
            return Some(known.clone());
        }
        let scope = folder.strip_prefix(start).ok()?.to_string_lossy().into_owned();
        let folders = skills::nested_folders(&self.layout, folder, options);
        let is_unwanted = |name| folder.strip_prefix(start).is_ok_and(|below| below.iter().any(|part| part == name));
        if !self.layout.loads(Source::Project)
            || !folders.iter().any(|folder| folder.path.is_dir())
            || files::resolve(folder) != folder
            || ["node_modules", ".git"].into_iter().any(is_unwanted)
            || is_git_ignored(start, folder)
        {
            return None;
        }
        let (diagnostics, max_bytes) =
            (Diagnostics::default(), options.max_file_bytes.unwrap_or(limits::SKILL_FILE_BYTES));
        let (earlier, shelves) = (&Shelves::new(), Shelves::new());
        let mut scan = Scan {
            trust: snapshot.trust,
            max_bytes,
            earlier,
            reread: Reread::Everything,
            diagnostics: &diagnostics,
            shelves,
        };
        let mut catalog = Catalog::load(folders, &mut scan, &snapshot.skill_switches);
        let loaded: HashSet<_> = snapshot.catalog.skills.iter().map(|skill| &skill.real).collect();
        for skill in catalog.skills.iter_mut().filter(|skill| loaded.contains(&skill.real)) {
            skill.standing = Standing::Shadowed("its file is loaded already".into());
        }
        // A plain `trusted` covers what was there when it was given.
        let is_reviewed = |skill: &Skill| {
            let own: Vec<PathBuf> = skill.folder.iter().cloned().chain([skill.real.clone()]).collect();
            snapshot.trusted_at.is_some_and(|at| {
                own.iter().all(|path| Stamp::of(path).is_some_and(|stamp| stamp.is_unchanged_since(at)))
            })
        };
        let loader = Loader {
            permissions: &current.permissions.settings,
            anchors: &self.layout.anchors,
            host_tools: &self.options.tools,
            diagnostics: &diagnostics,
        };
        let powers = catalog
            .skills
            .iter()
            .map(|skill| loader.skill(skill, is_reviewed(skill), options.restrict_tools))
            .collect();
        let nested = Arc::new(Nested { scope, catalog, powers, diagnostics: diagnostics.into_vec() });
        Some(lock(&snapshot.nested).entry(folder.to_owned()).or_insert(nested).clone())
    }
}
