//! Plugins: folders that bundle skills, commands, agents, hooks and MCP servers. We load what is on disk and install nothing.

mod dependencies;
mod installed;
mod manifest;
mod plugin;
mod user_config;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use installed::Records;
pub(crate) use installed::relative_source;
use plugin::Candidate;
pub(crate) use plugin::{Declared, Plugin};

use crate::diagnostic::{Code, Place};
use crate::document::{Document, Unreadable};
use crate::settings::{Environment, Layout, Settings};
use crate::source::{Origin, Owner, Source, Standing};
use crate::{files, parallel};

/// Reads the settings files of the host's `add_dirs`, of which only `enabledPlugins` counts.
///
/// Returns the files that can be read, and the faults of the others.
pub(crate) fn added_settings(settings: &Settings<'_>, add_dirs: &[PathBuf]) -> (Vec<Document>, Vec<Unreadable>) {
    let (mut documents, mut faults) = (Vec::new(), Vec::new());
    for folder in add_dirs {
        for name in ["settings.json", "settings.local.json"] {
            match settings.read(&folder.join(".claude").join(name), Owner::Workspace) {
                Ok(document) => documents.extend(document),
                Err(fault) => faults.push(fault),
            }
        }
    }
    (documents, faults)
}

/// What `enabledPlugins` says of each id, and where. The highest file wins, and those of `add_dirs` are the lowest.
fn switches(settings: &Settings<'_>, added: &[Document]) -> Vec<(String, bool, Origin)> {
    let added = added.iter().filter_map(|file| {
        Some((Origin::new(Source::Project, file.place.clone()), file.root(settings.diagnostics).get("enabledPlugins")?))
    });
    let own = settings.everywhere("enabledPlugins").map(|(origin, entry)| (origin.clone(), entry));
    let mut switches: Vec<(String, bool, Origin)> = Vec::new();
    for (origin, entry) in added.chain(own) {
        for (id, value) in entry.expect_members().unwrap_or_default() {
            let Some(is_on) = value.expect_bool() else { continue };
            let earlier = switches.iter().find(|(own, ..)| own == id).map(|(_, was_on, _)| *was_on);
            let counts = match origin.owner {
                // Until it is trusted, a project can only name a plugin, whose guards are then held.
                owner if !settings.trust.heeds(owner) => is_on && earlier.is_none(),
                // A project that repeats the user's choice does not make the plugin its own.
                Owner::Workspace => earlier != Some(is_on),
                _ => true,
            };
            if counts {
                switches.retain(|(own, ..)| own != id);
                switches.push((id.to_owned(), is_on, origin.at(value.place())));
            }
        }
    }
    switches.sort_by(|(left, ..), (right, ..)| left.cmp(right));
    switches
}

/// Folders among the skills that have a manifest.
fn in_skills_folders(layout: &Layout) -> Vec<Candidate> {
    let bases = [(Source::User, layout.config.clone()), (Source::Project, layout.anchors.start.join(".claude"))];
    let bases = bases.into_iter().filter(|(source, _)| layout.loads(*source));
    let mut plugins = Vec::new();
    for (source, base) in bases {
        let folder = base.join("skills");
        let with_manifest = |(name, _): &(OsString, bool)| {
            files::join(&folder, [name, ".claude-plugin/plugin.json".as_ref()]).exists().then(|| folder.join(name))
        };
        let entries = files::entries(&folder).unwrap_or_default();
        let roots = parallel::filter_map(&entries, with_manifest);
        plugins.extend(roots.map(|root| Candidate::in_place(root, "skills-dir", source.into())));
    }
    plugins
}

/// Those that policy forces, then the host's `given` folders, then the rest by id. The first of a name wins.
pub(crate) fn load(
    layout: &Layout,
    settings: &Settings<'_>,
    given: &[PathBuf],
    added: &[Document],
    environment: &Environment,
) -> Vec<Plugin> {
    let switches = switches(settings, added);
    let mut candidates: Vec<_> =
        given.iter().map(|root| Candidate::in_place(root.clone(), "inline", Owner::User)).collect();
    let enabled: Vec<_> = switches
        .iter()
        .filter(|(id, is_on, _)| *is_on && !id.ends_with("@inline") && !id.ends_with("@skills-dir"))
        .collect();
    if !enabled.is_empty() {
        let mut records = Records::load(layout, settings, environment);
        candidates.extend(enabled.into_iter().filter_map(|(id, _, origin)| records.find(id, origin)));
    }
    candidates.extend(in_skills_folders(layout));
    candidates.sort_by_key(|candidate| candidate.owner != Owner::Policy);

    let refuses_sideloading = settings.lock("disableSideloadFlags");
    // Otherwise anyone could get a skill or hook past these by putting a manifest beside it.
    let limits_origins =
        ["allowedMarketplaces", "strictKnownMarketplaces"].iter().any(|key| settings.managed(key).next().is_some())
            || ["skills", "hooks"].iter().any(|kind| settings.is_plugin_only(kind));
    let has_locked_part = |plugin: &Plugin| {
        [("agents", "agents", "agents"), ("mcp", "mcpServers", ".mcp.json")].into_iter().any(|(kind, key, default)| {
            settings.is_plugin_only(kind)
                && (plugin.bundle.root.join(default).exists()
                    || plugin.declarations(key, settings.diagnostics).last().is_some())
        })
    };
    let mut holders: HashMap<String, String> = HashMap::new();
    let mut plugins: Vec<_> =
        candidates.into_iter().map(|candidate| Plugin::load(candidate, &layout.plugins, settings)).collect();
    for plugin in &mut plugins {
        let is_inline = plugin.id.ends_with("@inline");
        let is_among_skills = plugin.id.ends_with("@skills-dir");
        let is_off_by_default = plugin
            .declarations("defaultEnabled", settings.diagnostics)
            .last()
            .is_some_and(|entry| entry.to_value() == false);
        let names_it = |id: &str, origin: &Origin| {
            id == plugin.id
                || (plugin.other_ids.iter().any(|own| own == id)
                    && (origin.owner == Owner::Policy || plugin.origin.owner != Owner::Policy))
                || (is_inline && origin.owner == Owner::Policy && id.split('@').next() == Some(&plugin.name))
        };
        if let Some((_, _, origin)) = switches.iter().find(|(id, is_on, origin)| !is_on && names_it(id, origin)) {
            plugin.standing = Standing::Disabled(format!("{origin} turns it off"));
        } else if is_among_skills && (limits_origins || has_locked_part(plugin)) {
            let cause = "policy limits where plugins and their parts may come from";
            settings.diagnostics.error(
                Code::IgnoredSetting,
                &Place::of(&plugin.bundle.root),
                format!("{cause}, so this plugin is not loaded"),
            );
            plugin.standing = Standing::Disabled(cause.into());
        } else if is_among_skills && is_off_by_default && !switches.iter().any(|(id, ..)| *id == plugin.id) {
            plugin.standing = Standing::Disabled("its defaultEnabled is false".into());
        } else if is_inline && refuses_sideloading {
            settings.diagnostics.error(
                Code::IgnoredSetting,
                &Place::of(&plugin.bundle.root),
                "policy sets disableSideloadFlags, so this plugin is not loaded",
            );
            plugin.standing = Standing::Disabled("policy sets disableSideloadFlags".into());
        } else if !matches!(plugin.standing, Standing::Disabled(_)) && !settings.trust.heeds(plugin.origin.owner) {
            plugin.standing = settings.trust.hold();
        } else if plugin.standing.is_active() {
            match holders.get(&plugin.name) {
                Some(holder) => plugin.standing = Standing::Shadowed(format!("{holder} has the same name")),
                None => drop(holders.insert(plugin.name.clone(), plugin.id.clone())),
            }
        }
    }
    dependencies::enforce(&mut plugins, settings.diagnostics);
    plugins
}
