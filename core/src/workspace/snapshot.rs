//! Reads every file once. Nothing here runs anything, and nothing later reads a file again.

use std::path::PathBuf;
use std::sync::Arc;

use super::WorkspaceOptions;
use super::options::path_variable;
use super::powers::Powers;
use super::review::{self, ReviewItem};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::document::Unreadable;
use crate::hooks::{self, Hook, HookPolicy, HookTable};
use crate::mcp::{self, ServerConfig};
use crate::permissions::RuleSet;
use crate::plugins::{self, Declared, Plugin};
use crate::settings::{Environment, Layout, PermissionSettings, Settings, SettingsFile};
use crate::skills::{self, Catalog, Folder, ListingBudget, Shape};
use crate::source::{Standing, Trust};
use crate::{Result, files};

pub(crate) struct Snapshot {
    pub trust: Trust,
    pub environment: Arc<Environment>,
    /// In listing order.
    pub hooks: Vec<Arc<Hook>>,
    pub hook_table: HookTable,
    pub hook_policy: HookPolicy,
    pub catalog: Catalog,
    /// One for each skill of the catalog.
    pub powers: Vec<Powers>,
    pub listing_budget: ListingBudget,
    pub disables_skill_shell: bool,
    pub plugins: Vec<Plugin>,
    pub servers: Vec<Arc<ServerConfig>>,
    /// Folders whose files are loaded as configuration, and so are protected.
    pub configuration: Vec<PathBuf>,
    settings_files: Vec<SettingsFile>,
    pub(super) reviewed_settings: Vec<ReviewItem>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Apart from the snapshot, since "always allow" changes it without a reload.
pub(crate) struct Permissions {
    pub settings: PermissionSettings,
    pub rules: RuleSet,
}

fn plugin_hooks(plugin: &Plugin, layout: &Layout, diagnostics: &Diagnostics) -> Vec<Hook> {
    let anchors = &layout.anchors;
    let reader =
        hooks::Reader { origin: &plugin.origin, bundle: Some(&plugin.bundle), anchors, rule_root: &anchors.start };
    match &plugin.standing {
        Standing::Active | Standing::Held(_) => {}
        Standing::Invalid(cause) => return vec![reader.unreadable(plugin.origin.place.clone(), cause)],
        _ => return Vec::new(),
    }
    let read = |declared: Declared| match declared {
        Declared::Unreadable(Unreadable { place, cause }) => vec![reader.unreadable(place, &cause)],
        Declared::Inline(document) => {
            let root = document.root(diagnostics);
            reader.read(&root.get("hooks").unwrap_or(root))
        }
        Declared::File(document) => {
            let root = document.root(diagnostics);
            root.get("modules").inspect(|modules| modules.warn("mods are not run, and one of them may be a guard"));
            if root.get("hooks").is_none() && root.get("modules").is_none() {
                root.warn("nothing is loaded, since events belong under \"hooks\"");
            }
            root.all("hooks").iter().flat_map(|hooks| reader.read(hooks)).collect()
        }
    };
    plugin.documents("hooks", "hooks/hooks.json", diagnostics).into_iter().flat_map(read).collect()
}

fn load_hooks(settings: &Settings<'_>, plugins: &[Plugin], layout: &Layout) -> Vec<Arc<Hook>> {
    let mut hooks = Vec::new();
    for (origin, root) in settings.roots() {
        let reader = hooks::Reader {
            origin,
            bundle: None,
            anchors: &layout.anchors,
            rule_root: layout.rule_root(origin.source),
        };
        hooks.extend(root.all("hooks").iter().flat_map(|entry| reader.read(entry)));
    }
    hooks.extend(plugins.iter().flat_map(|plugin| plugin_hooks(plugin, layout, settings.diagnostics)));
    hooks.into_iter().map(Arc::new).collect()
}

fn plugin_folders(plugin: &Plugin, diagnostics: &Diagnostics) -> Vec<Folder> {
    let skills = plugin
        .skill_folders(diagnostics)
        .into_iter()
        .map(|path| (if path.join("SKILL.md").exists() { Shape::Skill } else { Shape::Skills }, path));
    let commands = plugin.command_paths(diagnostics).into_iter().map(|path| (Shape::Commands, path));
    let (origin, bundle) = (&plugin.origin, &plugin.bundle);
    let folder = |(shape, path)| Folder {
        path,
        shape,
        origin: origin.clone(),
        boundary: bundle.root.clone(),
        plugin: Some((plugin.name.clone(), bundle.clone())),
    };
    skills.chain(commands).map(folder).collect()
}

/// `is_consent_stale`: the workspace was approved once, and has changed since.
pub(super) fn load(
    options: &WorkspaceOptions,
    layout: &Layout,
    previous: Option<&Snapshot>,
    trust: Trust,
    is_consent_stale: bool,
) -> Result<(Snapshot, Permissions)> {
    let diagnostics = Diagnostics::default();
    let previous = previous.map_or(&[][..], |snapshot| &snapshot.settings_files);
    let settings =
        Settings::load(layout, previous, options.settings.clone().map(Into::into).as_ref(), trust, &diagnostics)?;
    let environment = Environment::load(&settings, &layout.anchors.home);
    let mut permissions = PermissionSettings::load(&settings, layout);
    let rules = permissions.rule_set();
    permissions.mark_shadowed(&rules, &diagnostics);

    let plugins_root = path_variable("CLAUDE_CODE_PLUGIN_CACHE_DIR").unwrap_or_else(|| layout.config.join("plugins"));
    let plugins = plugins::load(layout, &settings, &options.plugin_dirs, &plugins_root);
    let active_plugins = || plugins.iter().filter(|plugin| plugin.standing.is_active());
    let hooks = load_hooks(&settings, &plugins, layout);

    let mut folders = skills::standard_folders(layout, &options.add_dirs);
    folders.extend(active_plugins().flat_map(|plugin| plugin_folders(plugin, &diagnostics)));
    let catalog = Catalog::load(folders, &settings);
    let powers = catalog.skills.iter().map(|skill| Powers::load(skill, &permissions, layout, &diagnostics)).collect();

    let given = options.mcp_servers.clone().map(Into::into);
    let sources = mcp::Sources { given: given.as_ref(), approved: &options.approved_servers, plugins: &plugins };
    let servers = mcp::load(layout, &settings, &environment, &sources).into_iter().map(Arc::new).collect();

    // A dotfiles checkout that `~/.claude` links to is the user's configuration as much as the link is.
    let own_files = layout
        .settings_files()
        .into_iter()
        .map(|(_, file)| file)
        .chain([layout.config.clone(), layout.managed.clone()]);
    let configuration =
        own_files.chain(active_plugins().map(|plugin| plugin.bundle.root.clone())).map(|path| files::resolve(&path));
    let is_switched_on = |(_, entry): (_, crate::document::Entry<'_>)| entry.expect_bool().unwrap_or(true);
    let disables_skill_shell = settings.everywhere("disableSkillShellExecution").any(is_switched_on);
    let mut snapshot = Snapshot {
        trust,
        hook_table: HookTable::new(hooks.iter().cloned()),
        hooks,
        hook_policy: HookPolicy::load(&settings, is_consent_stale),
        catalog,
        powers,
        listing_budget: ListingBudget::load(&settings, &environment),
        disables_skill_shell,
        environment: Arc::new(environment),
        configuration: configuration.collect(),
        plugins,
        servers,
        reviewed_settings: review::settings_items(&settings),
        settings_files: settings.files,
        diagnostics: Vec::new(),
    };
    snapshot.diagnostics = diagnostics.into_vec();
    Ok((snapshot, Permissions { settings: permissions, rules }))
}
