//! Tells what a path is, and how to load it: a project, a plugin, a marketplace, skills or managed settings.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::diagnostic::{Code, Diagnostics};
use crate::document::Document;
use crate::skills::{Folder, Shape};
use crate::source::Owner;
use crate::{Error, Result, WorkspaceOptions, files, plugins};

const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const PLUGIN_SIGNS: &[&str] = &[".claude-plugin/plugin.json", "hooks/hooks.json"];
/// A plugin needs no manifest, but many a project has folders with these names too.
const PLUGIN_FOLDERS: &[&str] = &["agents", "commands"];
const PROJECT_SIGNS: &[&str] = &[".claude", ".agents", ".git", MARKETPLACE];
const PLUGIN_DEPTH: usize = 3;
const NOT_SEARCHED: &[&str] = &["fixtures", "node_modules", "test", "testdata", "tests", "vendor"];

pub(super) struct Target {
    pub options: WorkspaceOptions,
    /// A folder of skills that the options may not reach.
    pub skills: Option<Folder>,
    /// Where its marketplace is, if it has one.
    pub marketplace: PathBuf,
}

fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

fn own_skills(folder: &Path) -> Option<(PathBuf, Shape)> {
    let is_skill = |folder: &PathBuf| folder.join("SKILL.md").exists();
    let holds_skills = |folder: &PathBuf| files::list(folder).is_ok_and(|entries| entries.iter().any(is_skill));
    let alone = Some(folder.to_owned()).filter(is_skill).map(|folder| (folder, Shape::Skill));
    alone.or_else(|| Some(([folder.join("skills"), folder.to_owned()].into_iter().find(holds_skills)?, Shape::Skills)))
}

/// For a repository of plugins that has no marketplace to list them.
fn plugins_below(folder: &Path) -> Vec<PathBuf> {
    let is_worthwhile = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_dir())
            && !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name)
    };
    let mut walk = WalkBuilder::new(folder);
    walk.max_depth(Some(PLUGIN_DEPTH)).require_git(false).sort_by_file_name(Ord::cmp).filter_entry(is_worthwhile);
    walk.build().flatten().map(ignore::DirEntry::into_path).filter(|found| has_any(found, PLUGIN_SIGNS)).collect()
}

fn real(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).map_err(|error| Error::invalid_input(format!("{}: {error}", path.display())))
}

/// The folders of the plugins that a marketplace holds itself.
pub(super) fn listed_plugins(marketplace: &Path, diagnostics: &Diagnostics) -> Vec<PathBuf> {
    let (Ok(Some(document)), Some(root)) =
        (Document::read(marketplace, Owner::Workspace, diagnostics), marketplace.ancestors().nth(2))
    else {
        return Vec::new();
    };
    let catalogue = document.root(diagnostics);
    let entries = catalogue.get("plugins").and_then(|plugins| plugins.expect_items()).unwrap_or_default();
    let folders = entries.iter().filter_map(|entry| {
        let folder = files::resolve(&root.join(plugins::relative_source(&catalogue, entry)?));
        if !folder.is_dir() {
            entry.get("source")?.error(Code::MissingPlugin, "there is no such folder");
        }
        folder.is_dir().then_some(folder)
    });
    folders.collect()
}

impl Target {
    /// `folder` is what was asked for, and `root` the project or plugin that holds it.
    fn new(mut options: WorkspaceOptions, root: &Path, is_plugin: bool, folder: &Path) -> Result<Self> {
        let (marketplace, layout) = (root.join(MARKETPLACE), options.clone().settle()?);
        if is_plugin {
            options.plugin_dirs.push(root.to_owned());
        } else if !marketplace.exists()
            && !layout.anchors.home.starts_with(folder)
            && !folder.starts_with(&layout.config)
        {
            options.plugin_dirs.extend(plugins_below(folder));
        }
        Ok(Self { options, skills: own_skills(folder).map(|(path, shape)| Folder::alone(path, shape)), marketplace })
    }

    pub fn of_workspace(options: &WorkspaceOptions) -> Result<Self> {
        let start = options.clone().settle()?.anchors.start;
        Self::new(options.clone(), &start, has_any(&start, PLUGIN_SIGNS), &start)
    }

    /// Also gives the path as diagnostics will spell it.
    pub fn of_path(options: &WorkspaceOptions, path: &Path) -> Result<(Self, PathBuf)> {
        let (mut options, real) = (options.clone(), real(path)?);
        let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let managed = folder
            .ancestors()
            .take(2)
            .find(|folder| has_any(folder, &["managed-settings.json", "managed-settings.d", "managed-mcp.json"]));
        options.managed_dir = managed.map(Path::to_owned).or(options.managed_dir);
        // A repository of dotfiles, which becomes `~/.claude`.
        if real.ends_with("settings.json") && !folder.ends_with(".claude") {
            options.config_dir = Some(folder.to_owned());
        }

        let is_bare_plugin = options.config_dir.as_deref() != Some(folder)
            && has_any(folder, PLUGIN_FOLDERS)
            && !has_any(folder, PROJECT_SIGNS)
            && !has_any(folder, &["SKILL.md"])
            && !folder.ends_with(".claude");
        let is_root =
            |folder: &&Path| is_bare_plugin || has_any(folder, &[PLUGIN_SIGNS, PROJECT_SIGNS, &[".mcp.json"]].concat());
        let root = folder.ancestors().find(is_root).unwrap_or(folder);
        let is_plugin = is_bare_plugin || has_any(root, PLUGIN_SIGNS);
        if has_any(root, PROJECT_SIGNS) || (!is_plugin && has_any(root, &[".mcp.json"])) {
            options.cwd = Some(root.to_owned());
        }
        Ok((Self::new(options, root, is_plugin, folder)?, real))
    }
}
