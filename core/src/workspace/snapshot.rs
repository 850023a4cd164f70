//! Reads every file once. Nothing here runs anything, and no call reads one again.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::WorkspaceOptions;
use super::consent_file::ConsentFile;
use super::main_agent::MainAgent;
use super::nested::Nested;
use super::powers::{Loader, Powers};
use super::review::Review;
use super::review::{self, ReviewItem};
use super::{parts, reach};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hooks::{Hook, HookPolicy, HookTable};
use crate::mcp::{self, ServerConfig};
use crate::plugins::{self, Plugin};
use crate::runtime::{ModelClient, PerProcess, Webhooks};
use crate::settings::{Disk, Documents, Environment, Layout, PermissionSettings, Reread, Settings, SettingsFile};
use crate::skills::{self, Agent, Catalog, ListingBudget, Scan, Shelves, Switches};
use crate::source::{Origin, Source, Standing, Trust};
use crate::{Result, files, limits};
use agentcore_policy::RuleSet;

pub(crate) struct Snapshot {
    pub trust: Trust,
    /// What that level rests on.
    pub(super) consent: Consent,
    /// The review that the stored answer does not cover.
    pub(super) pending_review: Option<Arc<Review>>,
    /// When the host last had everything read, unless its trust is tied to a digest.
    pub(super) trusted_at: Option<SystemTime>,
    pub environment: Arc<Environment>,
    /// In listing order.
    pub hooks: Vec<Arc<Hook>>,
    pub hook_table: HookTable,
    pub hook_policy: HookPolicy,
    pub webhooks: PerProcess<Option<Arc<Webhooks>>>,
    pub model: PerProcess<Option<ModelClient>>,
    pub catalog: Catalog,
    /// One for each skill of the catalog.
    pub powers: Vec<Powers>,
    pub(super) nested: Mutex<BTreeMap<PathBuf, Arc<Nested>>>,
    pub(super) skill_switches: Switches,
    pub listing_budget: ListingBudget,
    pub disables_skill_shell: bool,
    pub agents: Vec<(Agent, Powers)>,
    /// These count only where `agents` has none of the same name.
    built_in_agents: Vec<(Agent, Powers)>,
    pub main_agent: MainAgent,
    pub plugins: Vec<Plugin>,
    pub servers: Vec<Arc<ServerConfig>>,
    /// Folders whose files are loaded as configuration, and so are protected.
    pub configuration: Vec<PathBuf>,
    pub(super) settings_files: Vec<SettingsFile>,
    pub(super) documents: Documents,
    shelves: Shelves,
    pub(super) reviewed_files: Vec<ReviewItem>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Apart from the snapshot, since "always allow" changes it without a reload.
pub(crate) struct Permissions {
    pub settings: PermissionSettings,
    pub rules: Arc<RuleSet>,
}

/// What the host has said of the workspace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Consent {
    Level(Trust),
    /// A digest that matches.
    Reviewed,
    /// The user's stored yes, which approves the servers of the review too.
    Agreed,
    /// The review holds nothing that the user did not save themselves, so nobody was asked.
    Unasked,
    /// It was approved once, and has changed since.
    Stale,
}

pub(super) fn load(
    options: &WorkspaceOptions,
    layout: &Layout,
    previous: Option<&Snapshot>,
    reread: Reread<'_>,
    consent: Consent,
) -> Result<(Snapshot, Permissions)> {
    let (trust, trusted_at) = match (consent, reread) {
        (Consent::Level(trust), Reread::Everything) => (trust, Some(SystemTime::now())),
        (Consent::Level(trust), _) => (trust, previous.and_then(|previous| previous.trusted_at)),
        (Consent::Reviewed | Consent::Agreed | Consent::Unasked, _) => (Trust::Trusted, None),
        (Consent::Stale, _) => (Trust::Restricted, None),
    };
    let (diagnostics, nothing) = (Diagnostics::default(), Default::default());
    let (files, documents, shelves): &(Vec<_>, Documents, Shelves) = &nothing;
    let (files, documents, earlier) =
        previous.map_or((files, documents, shelves), |old| (&old.settings_files, &old.documents, &old.shelves));
    let disk = Disk::new(documents, reread, (trust != Trust::Trusted).then(|| layout.boundary()));
    let given = options.settings.clone().map(Into::into);
    let settings = Settings::load(layout, files, given.as_ref(), trust, &diagnostics, &disk)?;
    let environment = Environment::load(&settings, layout, &options.withhold_env);
    let mut permissions = PermissionSettings::load(&settings, layout, options.sandbox);
    let (added, unreadable) = plugins::added_settings(&settings, &options.add_dirs);
    for file in unreadable {
        permissions.ask_about(
            "",
            &Origin::new(Source::Project, file.place.clone()),
            format!("{file}; it may enable a guard"),
        );
    }
    let rules = Arc::new(permissions.rule_set());
    permissions.mark_shadowed(&rules, &diagnostics);

    let plugins = plugins::load(layout, &settings, &options.plugin_dirs, &added, &environment);
    let active_plugins = || plugins.iter().filter(|plugin| plugin.standing.is_active());
    let hooks = parts::hooks(&settings, &plugins, layout, &options.tools);

    let max_bytes = options.skills.max_file_bytes.unwrap_or(limits::SKILL_FILE_BYTES);
    let mut scan = Scan { trust, max_bytes, earlier, reread, diagnostics: &diagnostics, shelves: Shelves::new() };
    let loader = Loader {
        permissions: &permissions,
        anchors: &layout.anchors,
        host_tools: &options.tools,
        diagnostics: &diagnostics,
    };
    let mut folders = skills::skill_folders(layout, &options.add_dirs, &options.skills);
    folders.extend(active_plugins().flat_map(|plugin| parts::skill_folders(plugin, &diagnostics)));
    let skill_switches = Switches::load(&settings, &environment);
    let catalog = Catalog::load(folders, &mut scan, &skill_switches);
    let powers: Vec<_> =
        catalog.skills.iter().map(|skill| loader.skill(skill, true, options.skills.restrict_tools)).collect();
    let mut folders = skills::agent_folders(layout, &options.add_dirs, &options.skills, &options.agents);
    folders.extend(active_plugins().flat_map(|plugin| parts::agent_folders(plugin, &diagnostics)));
    let agents = Agent::load(folders, &mut scan, &settings).into_iter().map(|agent| (loader.agent(&agent), agent));
    let agents: Vec<_> = agents.map(|(powers, agent)| (agent, powers)).collect();
    let built_in = Agent::load(vec![skills::built_in_agents()], &mut scan, &settings).into_iter();
    let built_in_agents =
        built_in.map(|agent| (loader.agent(&agent), agent)).map(|(powers, agent)| (agent, powers)).collect();
    let main_agent = MainAgent::load(&settings, &plugins, &agents);
    let later = powers.iter().chain(agents.iter().map(|(_, powers)| powers));
    reach::report(&options.tools, &permissions, &hooks, later, &diagnostics);

    let given = options.mcp_servers.clone().map(Into::into);
    let sources = mcp::Sources {
        given: given.as_ref(),
        approved: &options.approved_servers,
        approves_project: consent == Consent::Agreed,
        plugins: &plugins,
        agents: agents.iter().map(|(agent, _)| agent).collect(),
        is_strict: options.mcp.strict,
    };
    let servers = mcp::load(layout, &settings, &environment, &sources).into_iter().map(Arc::new).collect();

    // A dotfiles checkout that `~/.claude` links to is the user's configuration as much as the link is.
    let own_files = layout.settings_files().into_iter().map(|(_, file)| file).chain([
        layout.config.clone(),
        layout.managed.clone(),
        ConsentFile::folder(layout),
    ]);
    let configuration =
        own_files.chain(active_plugins().map(|plugin| plugin.bundle.root.clone())).map(|path| files::resolve(&path));
    let is_switched_on = |(_, entry): (_, crate::document::Entry<'_>)| entry.expect_bool().unwrap_or(true);
    let disables_skill_shell = settings.each("disableSkillShellExecution").any(is_switched_on);
    let reviewed_files =
        [review::settings_items(&settings), review::file_items(&disk.documents(), &plugins, layout)].concat();
    let snapshot = Snapshot {
        trust,
        consent,
        pending_review: None,
        trusted_at,
        hook_table: HookTable::new(hooks.iter().cloned()),
        hook_policy: HookPolicy::load(&settings, &environment, &hooks, consent == Consent::Stale),
        hooks,
        webhooks: PerProcess::default(),
        model: PerProcess::default(),
        catalog,
        powers,
        nested: Mutex::default(),
        skill_switches,
        listing_budget: ListingBudget::load(&settings, &environment),
        disables_skill_shell,
        agents,
        built_in_agents,
        main_agent,
        environment: Arc::new(environment),
        configuration: configuration.collect(),
        plugins,
        servers,
        reviewed_files,
        settings_files: settings.files,
        shelves: scan.shelves,
        documents: disk.into_documents(),
        diagnostics: diagnostics.into_vec(),
    };
    Ok((snapshot, Permissions { settings: permissions, rules }))
}

impl Snapshot {
    /// Returns whether git may run without approval. It runs programs that the repository configures, and no review
    /// lists those, so somebody must have said that they trust the folder.
    pub fn trusts_repository(&self) -> bool {
        self.trust == Trust::Trusted && self.consent != Consent::Unasked
    }

    /// Returns the plugin's folder of programs, if it has one and they may run.
    pub fn bin_of(&self, plugin: &Plugin) -> Option<PathBuf> {
        let may_run = plugin.standing.is_active() && self.trust.admits(plugin.origin.owner);
        Some(plugin.bundle.root.join("bin")).filter(|bin| may_run && bin.is_dir())
    }

    /// Those that wait for a skill or agent too.
    pub fn all_hooks(&self) -> impl Iterator<Item = &Arc<Hook>> {
        let powers = self.powers.iter().chain(self.agents.iter().map(|(_, powers)| powers));
        self.hooks.iter().chain(powers.flat_map(|powers| &powers.hooks))
    }

    /// A definition that is not valid still counts, for its restrictions.
    pub fn agent(&self, name: &str) -> Option<&(Agent, Powers)> {
        let named = || self.agents.iter().filter(|(agent, _)| agent.name == name);
        let invalid = || named().find(|(agent, _)| matches!(agent.standing, Standing::Invalid(_)));
        let built_in = || self.built_in_agents.iter().find(|(agent, _)| agent.name == name);
        named().find(|(agent, _)| agent.standing.is_active()).or_else(invalid).or_else(built_in)
    }

    /// Returns the agents that the model may start.
    pub fn usable_agents(&self) -> impl Iterator<Item = &Agent> {
        let built_in = self
            .built_in_agents
            .iter()
            .filter(|own| self.agent(&own.0.name).is_some_and(|found| std::ptr::eq(found, *own)));
        built_in.chain(&self.agents).map(|(agent, _)| agent).filter(|agent| agent.standing.is_active())
    }

    /// Returns whether `name` means the built-in Explore or Plan, which `acceptEdits` does not apply to.
    pub fn is_read_only_agent(&self, name: &str) -> bool {
        name != skills::GENERAL_PURPOSE && self.binding_built_in(name).is_some()
    }

    /// Returns the built-in agent whose restrictions hold for `name`. Only a trusted definition can lift them.
    pub fn binding_built_in(&self, name: &str) -> Option<&(Agent, Powers)> {
        let built_in = self.built_in_agents.iter().find(|(agent, _)| agent.name == name)?;
        self.agent(name).is_none_or(|found| std::ptr::eq(found, built_in) || !found.1.is_trusted).then_some(built_in)
    }

    pub fn built_in_agent_names(&self) -> impl Iterator<Item = String> {
        self.built_in_agents.iter().map(|(agent, _)| agent.name.clone())
    }
}
