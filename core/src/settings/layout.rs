//! The folders that configuration is read from.

use std::path::{Path, PathBuf};

use crate::files;
use crate::platform::{SYSTEM, System};
use crate::source::Source;
use agentcore_policy::Anchors;

pub(crate) const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
pub(crate) const PLUGINS_VARIABLE: &str = "CLAUDE_CODE_PLUGIN_CACHE_DIR";
const GIT_POINTER_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct Layout {
    pub anchors: Anchors,
    /// `~/.claude`, or `CLAUDE_CONFIG_DIR`.
    pub config: PathBuf,
    /// `~/.claude.json`.
    pub state_file: PathBuf,
    /// `~/.claude/plugins`, or `CLAUDE_CODE_PLUGIN_CACHE_DIR`.
    pub plugins: PathBuf,
    pub managed: PathBuf,
    pub repository: Option<PathBuf>,
    sources: Vec<Source>,
}

/// The checkout that a linked worktree says it belongs to, and whether that names it in turn. Without that, any folder
/// could pose as a part of another project, and get its servers and its local settings.
fn main_checkout(root: &Path) -> Option<(PathBuf, bool)> {
    let read = |path: PathBuf| files::read_text(&path, GIT_POINTER_BYTES).ok().flatten();
    let own = root.join(read(root.join(".git"))?.strip_prefix("gitdir:")?.trim());
    if !own.exists() {
        // It may have been moved along with a checkout that holds it.
        let listed = Path::new(".git/worktrees").join(own.file_name()?);
        return Some((root.ancestors().find(|folder| folder.join(&listed).exists())?.to_owned(), false));
    }
    let common = files::resolve(&own.join(read(own.join("commondir"))?.trim()));
    let is_listed = files::resolve(&own).parent() == Some(&common.join("worktrees")) && common.ends_with(".git");
    let names_it =
        read(own.join("gitdir")).is_some_and(|back| files::resolve(&own.join(back.trim())) == root.join(".git"));
    Some((common.parent().filter(|_| is_listed)?.to_owned(), names_it))
}

impl Layout {
    pub fn new(
        anchors: Anchors,
        config: Option<PathBuf>,
        plugins: Option<PathBuf>,
        managed: PathBuf,
        sources: Vec<Source>,
    ) -> Self {
        let state_file = config.as_ref().unwrap_or(&anchors.home).join(".claude.json");
        let config = config.unwrap_or_else(|| anchors.home.join(".claude"));
        let plugins = plugins.unwrap_or_else(|| config.join("plugins"));
        let repository = anchors.start.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
        Self { anchors, config, state_file, plugins, managed, repository, sources }
    }

    /// Returns the variables that move the configuration. Each has its folder, or `None` if that is the usual one.
    pub fn variables(&self) -> [(&'static str, Option<&Path>); 2] {
        let is_config_moved = self.state_file.starts_with(&self.config);
        [
            (CONFIG_VARIABLE, is_config_moved.then_some(&*self.config)),
            (PLUGINS_VARIABLE, (self.plugins != self.config.join("plugins")).then_some(&*self.plugins)),
        ]
    }

    pub fn loads(&self, source: Source) -> bool {
        self.sources.contains(&source)
    }

    /// The start directory, then its parents as long as no other user could have written to them.
    pub fn upwards(&self) -> impl Iterator<Item = &Path> {
        let start = &*self.anchors.start;
        start.ancestors().take_while(move |folder| *folder == start || files::has_same_owner(folder, start))
    }

    /// What a project that is not trusted may supply files from.
    pub fn boundary(&self) -> &Path {
        self.repository.as_ref().filter(|root| **root != self.anchors.home).unwrap_or(&self.anchors.start)
    }

    /// The folder that stands for the whole project, worktrees included.
    pub fn project_root(&self) -> PathBuf {
        let start = &self.anchors.start;
        let confirmed = |root: &PathBuf| main_checkout(root).filter(|(_, names_it)| *names_it).map(|(main, _)| main);
        let root = self.repository.as_ref().map(|root| confirmed(root).unwrap_or_else(|| root.clone()));
        let is_own =
            |root: &PathBuf| [".", ".git", ".claude"].iter().all(|name| files::has_same_owner(&root.join(name), start));
        root.filter(|root| *root != self.anchors.home && is_own(root)).unwrap_or_else(|| start.clone())
    }

    /// The local settings that a worktree would share with its checkout, had it not been moved or copied.
    pub fn severed_settings(&self) -> Option<PathBuf> {
        let (main, names_it) = main_checkout(self.repository.as_ref().filter(|_| self.loads(Source::Local))?)?;
        Some(main.join(".claude/settings.local.json")).filter(|file| !names_it && file.exists())
    }

    pub fn settings_file(&self, source: Source) -> PathBuf {
        match source {
            Source::User => self.config.join("settings.json"),
            Source::Project => self.anchors.start.join(".claude/settings.json"),
            _ if SYSTEM == System::Windows => self.anchors.start.join(".claude/settings.local.json"),
            _ => self.project_root().join(".claude/settings.local.json"),
        }
    }

    /// Lowest rank first. Started in the home directory, the project's file is the user's.
    pub fn settings_files(&self) -> Vec<(Source, PathBuf)> {
        let mut files =
            [Source::User, Source::Project, Source::Local].map(|source| (source, self.settings_file(source))).to_vec();
        files.insert(2, (Source::Local, self.anchors.start.join(".claude/settings.local.json")));
        files.dedup_by(|(_, later), (_, earlier)| later == earlier);
        files.retain(|(source, _)| self.loads(*source));
        files
    }

    /// The real path of a working directory that a setting or an update names.
    pub fn directory(&self, path: &str) -> PathBuf {
        files::resolve(&self.anchors.absolute(path, &self.anchors.start))
    }

    /// What a single leading `/` means in a path rule from `source`.
    pub fn rule_root(&self, source: Source) -> &Path {
        if source == Source::User { &self.config } else { &self.anchors.start }
    }
}
