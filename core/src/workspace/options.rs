//! What a host says when it opens a workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::local_files::LocalFiles;
use crate::platform::MANAGED_DIR;
use crate::settings::{CONFIG_VARIABLE, HostSandbox, Layout, PLUGINS_VARIABLE};
use crate::wire::Object;
use crate::{Error, McpOptions, ModelApi, Network, Result, SkillOptions, Source, Trust, files};
use agentcore_policy::shell::Programs;
use agentcore_policy::{Anchors, HostTool};

const SOURCES: [Source; 3] = [Source::User, Source::Project, Source::Local];

/// How hooks are run.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookOptions {
    /// A program and its arguments to put before every command hook and inline command, such as a sandbox.
    pub wrapper: Vec<String>,
    /// A proxy for http hooks. It resolves names itself, so the address guard sees only addresses in the URL.
    pub proxy: Option<String>,
}

/// How to open a workspace.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceOptions {
    /// The start directory. By default, the current one.
    pub cwd: Option<PathBuf>,
    pub trust: Trust,
    /// A digest from `review()`. It replaces `trust`: trusted while it matches, and restricted once it does not.
    pub approved: Option<String>,
    /// Trust the project as far as the user's stored answer for this folder says, and run the user's own configuration
    /// in any case. `pending_review` gives what they have yet to answer. It does nothing beside `trust` or `approved`.
    pub consent: bool,
    /// The host's own tools by name. One that has Claude Code's name and fields needs no entry.
    pub tools: BTreeMap<String, HostTool>,
    /// How the host runs shell commands. Without it, a sandbox that the settings enable is unavailable.
    pub sandbox: Option<HostSandbox>,
    /// Which of user, project and local to load. By default, all three.
    pub sources: Option<Vec<Source>>,
    /// Stands for `~`, and is `HOME` for children.
    pub home: Option<PathBuf>,
    /// Stands for `~/.claude`. `CLAUDE_CONFIG_DIR` is its default, unless `home` is given.
    pub config_dir: Option<PathBuf>,
    /// Where an administrator's settings are.
    pub managed_dir: Option<PathBuf>,
    /// Further working directories, whose skills load too.
    pub add_dirs: Vec<PathBuf>,
    pub plugin_dirs: Vec<PathBuf>,
    /// As in a settings file. It counts at every level of trust.
    pub settings: Option<Object>,
    /// As under `mcpServers` in `.mcp.json`. They start at every level of trust.
    pub mcp_servers: Option<Object>,
    /// The digests, from `inventory()`, of project servers that the user has approved.
    pub approved_servers: Vec<String>,
    pub mcp: McpOptions,
    pub hooks: HookOptions,
    pub skills: SkillOptions,
    /// Agent definitions by name, each with the keys of a header and a `prompt`.
    pub agents: Object,
    /// A model for sessions that have no `model` service. Without either, none is ever called.
    pub model_api: Option<ModelApi>,
    /// Follow edits to the configuration, and fire ConfigChange and FileChanged.
    pub watch: bool,
    /// Variables of the host's that no hook, skill or server may see.
    pub withhold_env: Vec<String>,
    /// Additions to the tables of read-only commands and wrappers.
    pub programs: Programs,
    #[serde(skip)]
    pub network: Option<Arc<dyn Network>>,
}

fn absolute(option: &str, path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::invalid_input(format!("{option}: {}: {error}", path.display())))
}

fn folder(option: &str, path: &Path) -> Result<PathBuf> {
    if path.is_dir() {
        absolute(option, path)
    } else {
        Err(Error::invalid_input(format!("{option}: {} is not a directory", path.display())))
    }
}

fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl WorkspaceOptions {
    /// Fixes every path, so that a later change of the host's directory means nothing.
    pub(super) fn settle(&mut self) -> Result<Layout> {
        let start = folder("cwd", self.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let home = self
            .home
            .clone()
            .or_else(std::env::home_dir)
            .ok_or_else(|| Error::invalid_input("home: there is none; name one"))?;
        // A host that names a folder may serve several users, and the variables point at the files of only one.
        let follows_variables = self.home.is_none() && self.config_dir.is_none();
        let variable = |name| path_variable(name).filter(|_| follows_variables);
        let config = self.config_dir.clone().or_else(|| variable(CONFIG_VARIABLE));
        let config = config.map(|config| absolute("config_dir", &config)).transpose()?;
        let plugins = variable(PLUGINS_VARIABLE).map(|plugins| absolute(PLUGINS_VARIABLE, &plugins)).transpose()?;
        let managed = absolute("managed_dir", self.managed_dir.as_deref().unwrap_or(Path::new(MANAGED_DIR)))?;
        for (option, paths) in [("add_dirs", &mut self.add_dirs), ("plugin_dirs", &mut self.plugin_dirs)] {
            for path in paths {
                *path = files::resolve(&folder(option, path)?);
            }
        }
        for folder in self.skills.bundled.iter_mut().filter_map(|skill| skill.folder.as_mut()) {
            *folder = absolute("skills.bundled", folder)?;
        }
        for (name, tool) in &self.tools {
            tool.check(name).map_err(|cause| Error::invalid_input(format!("tools: {name}: {cause}")))?;
        }
        let sources = self.sources.clone().unwrap_or(SOURCES.to_vec());
        if let Some(source) = sources.iter().find(|source| !SOURCES.contains(source)) {
            return Err(Error::invalid_input(format!(
                "sources: {source} cannot be chosen; use user, project or local"
            )));
        }
        Ok(Layout::new(
            Anchors::new(&start, &absolute("home", &home)?, Arc::new(LocalFiles)),
            config,
            plugins,
            managed,
            sources,
        ))
    }
}
