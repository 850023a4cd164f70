//! The places in which skills, commands and agents are looked for, in order of rank.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::{BundledSkill, SkillOptions};
use crate::bundle::Bundle;
use crate::diagnostic::Place;
use crate::settings::Layout;
use crate::source::{Origin, Source};
use crate::wire::{self, Object};

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// Holds `<name>/SKILL.md`.
    Skills,
    /// Is one skill's own folder.
    Skill,
    /// Is or holds `*.md`, at any depth.
    Tree,
    /// Is no folder: these were given in code, or in a manifest.
    Given(Vec<BundledSkill>),
}

impl Shape {
    /// For names that each map to the keys of a header, with the body under the key `body`.
    pub fn of_definitions(definitions: &Object, body: &str) -> Self {
        let file = |(name, definition): (&String, &Value)| {
            let mut header = definition.as_object().cloned().unwrap_or_default();
            let body = header.shift_remove(body).map(|body| wire::spell(&body)).unwrap_or_default();
            header.insert("name".into(), name.as_str().into());
            let text = format!("---\n{}\n---\n{body}", Value::from(header));
            BundledSkill { name: name.clone(), text, ..BundledSkill::default() }
        };
        Self::Given(definitions.iter().map(file).collect())
    }
}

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

impl Folder {
    fn new(path: PathBuf, shape: Shape, source: Source, boundary: &Path) -> Self {
        Self { path, shape, origin: Origin::new(source, Place::default()), boundary: boundary.to_owned(), plugin: None }
    }

    /// One that no project or plugin holds.
    pub fn alone(path: PathBuf, shape: Shape) -> Self {
        Self::new(path.clone(), shape, Source::Project, &path)
    }

    pub(super) fn given(shape: Shape, source: Source) -> Self {
        Self::new(PathBuf::new(), shape, source, Path::new(""))
    }
}

/// A `.claude` folder, and the folder that may hold the `.agents` beside it.
struct Base<'a> {
    source: Source,
    own: PathBuf,
    parent: Option<&'a Path>,
    boundary: &'a Path,
}

impl<'a> Base<'a> {
    fn of_project(folder: &'a Path, boundary: &'a Path) -> Self {
        Self { source: Source::Project, own: folder.join(".claude"), parent: Some(folder), boundary }
    }

    fn skills(&self, options: &SkillOptions) -> impl Iterator<Item = Folder> {
        let shared = self.parent.filter(|_| !options.claude_only).map(|parent| parent.join(".agents"));
        let roots = [self.own.clone()].into_iter().chain(shared);
        roots.map(|root| Folder::new(root.join("skills"), Shape::Skills, self.source, self.boundary))
    }

    fn tree(&self, name: &str) -> Folder {
        Folder::new(self.own.join(name), Shape::Tree, self.source, self.boundary)
    }
}

/// Managed comes first.
fn bases<'a>(
    layout: &'a Layout,
    added: &'a [PathBuf],
    options: &SkillOptions,
    is_project_first: bool,
) -> Vec<Base<'a>> {
    let home = &*layout.anchors.home;
    let is_in_project = |folder: &&Path| {
        *folder != home
            && (options.up_to_home || layout.repository.as_ref().is_none_or(|root| folder.starts_with(root)))
    };
    let projects = layout.upwards().take_while(is_in_project).filter(|_| layout.loads(Source::Project));
    let mut bases: Vec<_> = projects.map(|folder| Base::of_project(folder, layout.boundary())).collect();
    if layout.loads(Source::User) {
        let user = Base { source: Source::User, own: layout.config.clone(), parent: Some(home), boundary: home };
        bases.insert(if is_project_first { bases.len() } else { 0 }, user);
    }
    bases.insert(
        0,
        Base { source: Source::Managed, own: layout.managed.join(".claude"), parent: None, boundary: &layout.managed },
    );
    bases.extend(added.iter().map(|folder| Base::of_project(folder, folder)));
    bases
}

/// Every skill outranks every command, and both outrank what the host bundles.
pub(crate) fn skill_folders(layout: &Layout, added: &[PathBuf], options: &SkillOptions) -> Vec<Folder> {
    let bases = bases(layout, added, options, options.project_first);
    let is_on = |skill: &&BundledSkill| skill.feature.as_ref().is_none_or(|feature| options.features.contains(feature));
    let bundled = Folder::given(Shape::Given(options.bundled.iter().filter(is_on).cloned().collect()), Source::Bundled);
    let skills = bases.iter().flat_map(|base| base.skills(options));
    skills.chain(bases.iter().map(|base| base.tree("commands"))).chain([bundled]).collect()
}

/// Those of a folder below the start directory.
pub(crate) fn nested_folders(layout: &Layout, folder: &Path, options: &SkillOptions) -> Vec<Folder> {
    Base::of_project(folder, layout.boundary()).skills(options).collect()
}

/// The host's `given` definitions rank just below policy's.
pub(crate) fn agent_folders(layout: &Layout, added: &[PathBuf], options: &SkillOptions, given: &Object) -> Vec<Folder> {
    let mut folders: Vec<_> = bases(layout, added, options, true).iter().map(|base| base.tree("agents")).collect();
    folders.insert(1, Folder::given(Shape::of_definitions(given, "prompt"), Source::Host));
    folders
}

impl Folder {
    /// Whether a file of its own really lies outside its boundary.
    pub(super) fn is_left_by(&self, real: &Path) -> bool {
        !real.as_os_str().is_empty() && !real.starts_with(&self.boundary)
    }
}
