//! Lints what is on disk: all that loading reports, and what is worth its time only when someone asks.

mod excerpt;
mod lints;
mod secrets;
mod strays;
mod target;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use excerpt::Excerpt;
use serde::Serialize;
use target::Target;

use super::WorkspaceOptions;
use super::powers::Loader;
use super::snapshot::{self, Consent, Permissions, Snapshot};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Place, Severity};
use crate::document::Document;
use crate::settings::{self, Layout, Reread};
use crate::skills::{Catalog, Folder, Scan, Shelves};
use crate::source::{Owner, Trust};
use crate::{Error, Result, files, limits};

/// A diagnostic, with what a person needs to act on it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    /// The fix.
    pub help: String,
    pub excerpt: Option<Excerpt>,
}

/// What [`check`] found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Check {
    /// By file and line. They show no credential.
    pub diagnostics: Vec<Finding>,
    /// The files that were read.
    pub files: BTreeSet<String>,
}

#[derive(Default)]
struct Survey {
    diagnostics: Diagnostics,
    files: BTreeSet<String>,
    private: secrets::Private,
}

/// What only this machine lacks is no error of the files, and must not fail their author's CI.
fn soften_local_lacks(mut all: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let key = |fault: &Diagnostic, end: &str| Some((fault.file.clone(), fault.message.split_once(end)?.0.to_owned()));
    let unset = all.iter().filter(|fault| fault.code == Code::UnsetVariable);
    let without_url: HashSet<_> = unset.filter_map(|fault| key(fault, ".url: ")).collect();
    for fault in &mut all {
        let lacks_url = key(fault, ": \"url\"").is_some_and(|server| without_url.contains(&server));
        if lacks_url || matches!(fault.code, Code::UnsetOption | Code::MissingPlugin) {
            fault.severity = Severity::Warning;
        }
    }
    all
}

impl Survey {
    fn note(&mut self, place: &Place) {
        self.files.extend(place.file.as_deref().map(str::to_owned));
    }

    /// Gives whether they can all be read. If not, nothing else loads.
    fn managed_files(&mut self, layout: &Layout) -> Result<bool> {
        let managed = settings::managed_files(&layout.managed)?;
        let broken: Vec<_> =
            managed.iter().filter_map(|file| Document::read(file, Owner::Policy, &self.diagnostics).err()).collect();
        broken.iter().for_each(|file| self.note(&file.place));
        Ok(broken.is_empty())
    }

    /// Gives false if managed settings kept it from loading.
    fn take(&mut self, target: Target) -> Result<bool> {
        let Target { mut options, skills, marketplace } = target;
        if marketplace.exists() {
            self.note(&Place::of(&marketplace));
            options.plugin_dirs.extend(target::listed_plugins(&marketplace, &self.diagnostics));
        }
        let layout = options.settle()?;
        let mut seen = HashSet::new();
        options.plugin_dirs.retain(|folder| seen.insert(folder.clone()));
        if !self.managed_files(&layout)? {
            return Ok(false);
        }
        let (mut snapshot, permissions) =
            snapshot::load(&options, &layout, None, Reread::Everything, Consent::Reviewed)?;
        self.diagnostics.extend(soften_local_lacks(std::mem::take(&mut snapshot.diagnostics)));
        if let Some(folder) = skills {
            self.add_skills(folder, &mut snapshot, &permissions, &options, &layout);
        }
        self.lint(&snapshot, &permissions, &options, &layout);
        Ok(true)
    }

    /// In its plugin or project a skill has its variables, so one that is loaded already is left as it is.
    fn add_skills(
        &self,
        folder: Folder,
        snapshot: &mut Snapshot,
        permissions: &Permissions,
        options: &WorkspaceOptions,
        layout: &Layout,
    ) {
        let (own, earlier, max_bytes) = (Diagnostics::default(), &Shelves::new(), limits::SKILL_FILE_BYTES);
        let (trust, reread) = (Trust::Trusted, Reread::Everything);
        let mut scan = Scan { trust, max_bytes, earlier, reread, diagnostics: &own, shelves: Shelves::new() };
        let mut skills = Catalog::load(vec![folder], &mut scan, &snapshot.skill_switches).skills;
        let loaded: HashSet<_> = snapshot.catalog.skills.iter().map(|skill| &skill.real).collect();
        skills.retain(|skill| !loaded.contains(&skill.real));
        let files: HashSet<_> = skills.iter().map(|skill| &skill.origin.place.file).collect();
        self.diagnostics.extend(own.into_vec().into_iter().filter(|fault| files.contains(&fault.file)));
        let loader = Loader {
            permissions: &permissions.settings,
            anchors: &layout.anchors,
            host_tools: &options.tools,
            diagnostics: &self.diagnostics,
        };
        snapshot.powers.extend(skills.iter().map(|skill| loader.skill(skill, true, false)));
        snapshot.catalog.skills.extend(skills);
    }

    fn keep_within(&mut self, path: &Path) {
        let is_within =
            |file: &str| Path::new(file).starts_with(path) || files::resolve(file.as_ref()).starts_with(path);
        self.files.retain(|file| is_within(file));
        let all = std::mem::take(&mut self.diagnostics).into_vec();
        self.diagnostics.extend(all.into_iter().filter(|fault| fault.file.as_deref().is_some_and(is_within)));
    }

    fn into_check(self) -> Check {
        let mut all = self.diagnostics.into_vec();
        all.sort_by(|a, b| {
            (&a.file, a.line, a.column, a.code, &a.message).cmp(&(&b.file, b.line, b.column, b.code, &b.message))
        });
        // Loading and a lint may both find a misspelt key, and plugins may share a file.
        all.dedup_by(|b, a| {
            a == b
                || (a.code == Code::UnknownKey
                    && a.column.is_some()
                    && (&a.file, a.line, a.column, a.code) == (&b.file, b.line, b.column, b.code))
        });
        // A header that cannot be read lacks every key.
        let unread: HashSet<_> =
            all.iter().filter(|fault| fault.code == Code::InvalidHeader).map(|fault| fault.file.clone()).collect();
        all.retain(|fault| {
            !matches!(fault.code, Code::SkillFormat | Code::InvalidAgent) || !unread.contains(&fault.file)
        });
        let by_file = all.chunk_by(|a, b| a.file == b.file).flat_map(|faults| excerpt::findings(faults, &self.private));
        Check { diagnostics: by_file.collect(), files: self.files }
    }
}

/// Lints configuration as if it were trusted, and runs nothing.
///
/// Without `paths`, that is all that `options` would load, and the start directory itself if it is a plugin, a
/// marketplace or a skill. Otherwise it is what lies in `paths`: such folders, projects, or files of theirs.
pub fn check(options: &WorkspaceOptions, paths: &[PathBuf]) -> Result<Check> {
    let mut whole = Survey::default();
    if paths.is_empty() {
        whole.take(Target::of_workspace(options)?)?;
    }
    for path in paths {
        let (mut survey, (target, real)) = (Survey::default(), Target::of_path(options, path)?);
        if survey.take(target)? {
            survey.keep_within(&real);
        }
        let faults = survey.diagnostics.into_vec();
        if survey.files.is_empty() && faults.is_empty() {
            let cause = "no settings, plugin or skill would be loaded from there";
            return Err(Error::invalid_input(format!("{}: {cause}", path.display())));
        }
        whole.diagnostics.extend(faults);
        whole.files.extend(survey.files);
        whole.private.extend(survey.private);
    }
    Ok(whole.into_check())
}
