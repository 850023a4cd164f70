//! Finds skill and command files, and reads them in parallel.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use super::Skill;
use crate::bundle::Bundle;
use crate::diagnostic::{Diagnostics, Place};
use crate::settings::Layout;
use crate::source::{Origin, Source, Standing, Trust};
use crate::{files, limits};

const FILES_PER_THREAD: usize = 64;
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Holds `<name>/SKILL.md`.
    Skills,
    /// Is one skill's own folder.
    Skill,
    /// Is or holds `*.md`, at any depth.
    Commands,
}

/// A place to look for skills.
#[derive(Clone, Debug)]
pub(crate) struct Folder {
    pub path: PathBuf,
    pub shape: Shape,
    pub origin: Origin,
    /// Until its owner is trusted, no link may lead out of this.
    pub boundary: PathBuf,
    /// A plugin's name and variables.
    pub plugin: Option<(String, Arc<Bundle>)>,
}

/// Highest rank first: every skill outranks every command.
pub(crate) fn standard_folders(layout: &Layout, added: &[PathBuf]) -> Vec<Folder> {
    let (start, home) = (&layout.anchors.start, &layout.anchors.home);
    let boundary = layout.repository.as_ref().filter(|root| *root != home).unwrap_or(start);
    let is_in_project =
        |folder: &&Path| *folder != home && layout.repository.as_ref().is_none_or(|root| folder.starts_with(root));
    let mut bases = vec![(Source::Managed, layout.managed.join(".claude"), None, &layout.managed)];
    if layout.loads(Source::User) {
        bases.push((Source::User, layout.config.clone(), Some(home.join(".agents")), home));
    }
    let projects = layout
        .upwards()
        .take_while(is_in_project)
        .filter(|_| layout.loads(Source::Project))
        .map(|folder| (folder, boundary));
    for (folder, boundary) in projects.chain(added.iter().map(|folder| (&**folder, folder))) {
        bases.push((Source::Project, folder.join(".claude"), Some(folder.join(".agents")), boundary));
    }
    let (mut skills, mut commands) = (Vec::new(), Vec::new());
    for (source, own, shared, boundary) in bases {
        let folder = |path, shape| Folder {
            path,
            shape,
            origin: Origin::new(source, Place::default()),
            boundary: boundary.clone(),
            plugin: None,
        };
        skills.extend([&own].into_iter().chain(&shared).map(|base| folder(base.join("skills"), Shape::Skills)));
        commands.push(folder(own.join("commands"), Shape::Commands));
    }
    [skills, commands].concat()
}

struct Candidate<'a> {
    name: String,
    file: PathBuf,
    has_folder: bool,
    from: &'a Folder,
}

fn list(path: &Path, diagnostics: &Diagnostics) -> Vec<PathBuf> {
    files::list(path).unwrap_or_else(|error| {
        diagnostics.error(&Place::of(path), format!("the folder cannot be read: {error}"));
        Vec::new()
    })
}

impl Folder {
    fn candidates(&self, diagnostics: &Diagnostics) -> Vec<Candidate<'_>> {
        let skill = |folder: &PathBuf| Candidate {
            name: files::file_name(folder),
            file: folder.join("SKILL.md"),
            has_folder: true,
            from: self,
        };
        let mut found = Vec::new();
        match self.shape {
            Shape::Skill => found.push(skill(&self.path)),
            Shape::Skills => found.extend(
                list(&self.path, diagnostics)
                    .iter()
                    .map(skill)
                    .filter(|skill| !skill.name.eq_ignore_ascii_case("synced")),
            ),
            Shape::Commands if self.path.is_file() => {
                self.commands(vec![self.path.clone()], "", &mut Vec::new(), &mut found, diagnostics)
            }
            Shape::Commands => self.commands(
                list(&self.path, diagnostics),
                "",
                &mut vec![files::resolve(&self.path)],
                &mut found,
                diagnostics,
            ),
        }
        found
    }

    fn commands<'a>(
        &'a self,
        entries: Vec<PathBuf>,
        prefix: &str,
        seen: &mut Vec<PathBuf>,
        found: &mut Vec<Candidate<'a>>,
        diagnostics: &Diagnostics,
    ) {
        for path in entries {
            let name = format!("{prefix}{}", files::file_name(&path));
            if !path.is_dir() {
                found.extend(name.strip_suffix(".md").map(|name| Candidate {
                    name: name.to_owned(),
                    file: path,
                    has_folder: false,
                    from: self,
                }));
            } else if path.join("SKILL.md").is_file() {
                found.push(Candidate { name, file: path.join("SKILL.md"), has_folder: true, from: self });
            } else if prefix.matches(':').count() >= limits::COMMAND_DEPTH || seen.len() >= limits::COMMAND_FOLDERS {
                return diagnostics.error(
                    &Place::of(&path),
                    "there are too many command folders, or they are too deep; the rest is skipped",
                );
            } else if let Some(real) = Some(files::resolve(&path)).filter(|real| !seen.contains(real)) {
                seen.push(real);
                self.commands(list(&path, diagnostics), &format!("{name}:"), seen, found, diagnostics);
            }
        }
    }
}

impl Candidate<'_> {
    /// The skill, and where its file really is.
    fn load(&self, trust: Trust, diagnostics: &Diagnostics) -> Option<(PathBuf, Skill)> {
        let Folder { origin, boundary, plugin, .. } = self.from;
        let (origin, real) = (origin.at(Place::of(&self.file)), files::resolve(&self.file));
        let text = match trust.heeds(origin.owner) || real.starts_with(boundary) {
            true => files::read_text(&self.file, limits::SKILL_FILE_BYTES)
                .map_err(|error| format!("the file cannot be read: {error}"))
                .transpose()?,
            false if !self.file.exists() => return None,
            false => Err(format!("it lies outside the workspace, which is {trust}")),
        };
        let folder = self.file.parent().filter(|_| self.has_folder).map(Path::to_owned);
        let bundle = plugin.as_ref().map(|(_, bundle)| bundle.clone());
        let mut skill =
            Skill::parse(self.name.clone(), text.as_deref().unwrap_or_default(), folder, bundle, origin, diagnostics);
        skill.link_target = (!real.starts_with(boundary)).then(|| real.clone());
        if let Err(cause) = text {
            diagnostics.error(&skill.origin.place, &cause);
            skill.standing = Standing::Invalid(cause);
        }
        if let Some((prefix, bundle)) = plugin {
            if skill.folder.as_ref() == Some(&bundle.root) {
                skill.name = skill.label.take().unwrap_or(skill.name);
            }
            skill.name = format!("{prefix}:{}", skill.name);
            skill.label.take_if(|label| *label == skill.name);
        }
        Some((real, skill))
    }
}

/// In the order of `folders`, then by name.
pub(super) fn load(folders: &[Folder], trust: Trust, diagnostics: &Diagnostics) -> Vec<(PathBuf, Skill)> {
    let candidates: Vec<_> = folders.iter().flat_map(|folder| folder.candidates(diagnostics)).collect();
    let read = |chunk: &[Candidate<'_>]| {
        let own = Diagnostics::default();
        (chunk.iter().filter_map(|candidate| candidate.load(trust, &own)).collect::<Vec<_>>(), own)
    };
    let threads = if candidates.len() > FILES_PER_THREAD {
        thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
    } else {
        1
    };
    let chunks: Vec<_> = candidates.chunks(candidates.len().div_ceil(threads).max(1)).collect();
    let results = thread::scope(|scope| {
        let start = |(index, &chunk)| {
            (index > 0).then(|| thread::Builder::new().spawn_scoped(scope, move || read(chunk)).ok()).flatten()
        };
        let workers: Vec<_> = chunks.iter().enumerate().map(start).collect();
        let finish = |(worker, chunk): (Option<thread::ScopedJoinHandle<'_, _>>, &&[Candidate<'_>])| {
            worker.and_then(|worker| worker.join().ok()).unwrap_or_else(|| read(chunk))
        };
        workers.into_iter().zip(&chunks).map(finish).collect::<Vec<_>>()
    });
    results
        .into_iter()
        .flat_map(|(skills, own)| {
            diagnostics.append(own);
            skills
        })
        .collect()
}
