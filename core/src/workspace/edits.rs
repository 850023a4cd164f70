//! Which configuration files the watcher follows, and which of them have been edited.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::watch;

use super::{Shared, Snapshot, WorkspaceOptions};
use crate::files::{self, Stamp};
use crate::runtime::Watcher;
use crate::settings::Layout;
use crate::skills::{self, Folder, Shape};
use crate::source::{Owner, Source};
use crate::wire::Object;

/// A file, or a tree, that is read again as a whole.
struct Unit {
    /// As ConfigChange gives it.
    source: &'static str,
    owner: Owner,
    /// What a reload for it reads.
    scope: PathBuf,
    /// Each with its state when it was last looked at.
    files: Vec<(PathBuf, Option<Stamp>)>,
    tree: Option<PathBuf>,
    /// The file of an edit whose handling was cancelled.
    dropped: Option<PathBuf>,
}

impl Unit {
    fn file(source: &'static str, owner: Owner, path: PathBuf) -> Self {
        Self { source, owner, files: vec![(path.clone(), Stamp::of(&path))], scope: path, tree: None, dropped: None }
    }

    fn take_edit(&mut self, watcher: &Watcher) -> Option<PathBuf> {
        let mut edited = self.tree.as_ref().and_then(|tree| watcher.take_change(tree)).or(self.dropped.take());
        for (file, stamp) in &mut self.files {
            if std::mem::replace(stamp, Stamp::of(file)) != *stamp {
                edited = Some(file.clone());
            }
        }
        edited
    }
}

pub(super) struct Watching {
    watcher: Watcher,
    units: Vec<Unit>,
}

/// Unless it is settled, the next session to look finds it again.
pub(crate) struct Edit<'a> {
    pub source: &'static str,
    pub owner: Owner,
    pub scope: PathBuf,
    pub file: PathBuf,
    unit: Option<usize>,
    workspace: &'a Shared,
}

impl Edit<'_> {
    pub fn settle(mut self) {
        self.unit = None;
    }
}

impl Drop for Edit<'_> {
    fn drop(&mut self) {
        if let Some(unit) = self.unit {
            self.workspace.watch(|watching| {
                watching.units[unit].dropped = Some(self.file.clone());
                Ok(())
            });
            ringer(&self.workspace.rings, &self.workspace.revision)();
        }
    }
}

/// The folders of skills, commands and agents, plugins' aside.
pub(crate) fn content_folders(options: &WorkspaceOptions, layout: &Layout) -> impl Iterator<Item = Folder> {
    let (added, options) = (&options.add_dirs, &options.skills);
    let folders = skills::skill_folders(layout, added, options).into_iter().chain(skills::agent_folders(
        layout,
        added,
        options,
        &Object::new(),
    ));
    folders.filter(|folder| !matches!(folder.shape, Shape::Given(_)))
}

fn units(options: &WorkspaceOptions, layout: &Layout) -> Vec<Unit> {
    let managed = &layout.managed;
    let settings = layout.settings_files().into_iter().map(|(source, file)| {
        let name = match source {
            Source::User => "user_settings",
            Source::Project => "project_settings",
            _ => "local_settings",
        };
        Unit::file(name, source.into(), file)
    });
    let policy = Unit {
        scope: managed.clone(),
        tree: Some(files::resolve(&managed.join("managed-settings.d"))),
        ..Unit::file("policy_settings", Owner::Policy, managed.join("managed-settings.json"))
    };
    let projects = layout
        .upwards()
        .filter(|_| layout.loads(Source::Project))
        .map(|folder| (Owner::Workspace, folder.join(".mcp.json")));
    let servers = projects.chain([(Owner::Policy, managed.join("managed-mcp.json"))]);
    let content = content_folders(options, layout).map(|Folder { path, origin, boundary, .. }| Unit {
        files: Vec::new(),
        // A repository could link its skills to the root of the disk.
        tree: Some(files::resolve(&path)).filter(|real| origin.owner != Owner::Workspace || real.starts_with(boundary)),
        ..Unit::file("skills", origin.owner, path)
    });
    [policy]
        .into_iter()
        .chain(settings)
        .chain(servers.map(|(owner, file)| Unit::file("mcp_config", owner, file)))
        .chain(content)
        .collect()
}

pub(super) fn ringer(rings: &watch::Sender<u64>, revision: &Arc<AtomicU64>) -> impl Fn() + Send + use<> {
    let (rings, revision) = (rings.clone(), revision.clone());
    move || {
        rings.send_modify(|count| *count += 1);
        revision.fetch_add(1, Ordering::Release);
    }
}

impl Watching {
    /// Before the first load, so that no edit falls between the two.
    pub fn start(
        options: &WorkspaceOptions,
        layout: &Layout,
        ring: impl Fn() + Send + 'static,
    ) -> Result<Self, String> {
        let (mut watcher, units) = (Watcher::new(ring)?, units(options, layout));
        for unit in &units {
            // A folder that cannot be watched is reported by the `rearm` that follows the load.
            unit.files.iter().for_each(|(file, _)| drop(watcher.add_file(file)));
            unit.tree.iter().for_each(|tree| drop(watcher.add_tree(tree)));
        }
        Ok(Self { watcher, units })
    }
}

impl Shared {
    /// Does nothing unless the watcher runs in this process. A failure becomes a diagnostic.
    fn watch(&self, act: impl FnOnce(&mut Watching) -> Result<(), String>) {
        if let Some(Err(cause)) =
            self.options.watch.then(|| self.watching.with(|watching| watching.as_mut().map(act))).flatten()
        {
            self.notify(cause);
        }
    }

    /// The watcher follows no link by itself.
    pub(super) fn watch_linked_skills(&self, snapshot: &Snapshot) {
        self.watch(|Watching { watcher, units }| {
            for skill in snapshot.catalog.skills.iter().filter(|skill| skill.standing.is_active()) {
                let Some(file) = skill.origin.place.file.as_deref().map(Path::new) else { continue };
                let Some(unit) = units.iter_mut().find(|unit| unit.source == "skills" && file.starts_with(&unit.scope))
                else {
                    continue;
                };
                let is_seen = unit.tree.as_ref().is_some_and(|tree| skill.real.starts_with(tree));
                if !is_seen && !unit.files.iter().any(|(own, _)| own == file) {
                    watcher.add_file(file)?;
                    unit.files.push((file.to_owned(), Stamp::of(file)));
                }
            }
            watcher.rearm()
        });
    }

    pub fn watch_file(&self, file: &Path) {
        self.watch(|watching| watching.watcher.add_file(file));
    }

    pub fn take_edits(&self) -> Vec<Edit<'_>> {
        let mut edits = Vec::new();
        self.watch(|Watching { watcher, units }| {
            let armed = watcher.rearm();
            for (index, unit) in units.iter_mut().enumerate() {
                let (edited, &mut Unit { source, owner, ref scope, .. }) = (unit.take_edit(watcher), unit);
                edits.extend(edited.map(|file| Edit {
                    source,
                    owner,
                    scope: scope.clone(),
                    file,
                    unit: Some(index),
                    workspace: self,
                }));
            }
            armed
        });
        edits
    }
}
