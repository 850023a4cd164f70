//! Gathers the hooks of the settings and plugins, and a plugin's folders of skills and agents.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use agentcore_policy::HostTool;

use crate::diagnostic::{Code, Diagnostics};
use crate::document::Unreadable;
use crate::hooks::{self, Hook};
use crate::plugins::{Declared, Plugin};
use crate::settings::{Layout, Settings};
use crate::skills::{Folder, Shape};
use crate::source::Standing;

fn plugin_hooks(
    plugin: &Plugin,
    layout: &Layout,
    settings: &Settings<'_>,
    host_tools: &BTreeMap<String, HostTool>,
) -> Vec<Hook> {
    let (anchors, diagnostics) = (&layout.anchors, settings.diagnostics);
    let reader = hooks::Reader {
        origin: &plugin.origin,
        bundle: Some(&plugin.bundle),
        anchors,
        rule_root: &anchors.start,
        host_tools,
    };
    match &plugin.standing {
        Standing::Disabled(_) | Standing::Shadowed(_) => return Vec::new(),
        Standing::Invalid(cause) | Standing::Held(cause) if plugin.is_unknown => {
            return vec![reader.unreadable(plugin.origin.place.clone(), cause)];
        }
        _ => {}
    }
    let read = |declared: Declared| match declared {
        Declared::Unreadable(Unreadable { place, cause }) => vec![reader.unreadable(place, &cause)],
        Declared::Inline(document) => {
            let root = document.root(diagnostics);
            reader.read(&[root.get("hooks").unwrap_or(root)])
        }
        Declared::File(document) => {
            let root = document.root(diagnostics);
            root.get("modules")
                .inspect(|modules| modules.warn(Code::Unsupported, "mods are not run, and one of them may be a guard"));
            if root.get("hooks").is_none() && root.get("modules").is_none() {
                root.warn(Code::InvalidHook, "nothing is loaded, since events belong under \"hooks\"");
            }
            reader.read(&root.all("hooks"))
        }
    };
    let hooks = plugin.documents("hooks", "hooks/hooks.json", settings).into_iter().flat_map(read);
    let hooks =
        hooks.chain(plugin.lost_entry.iter().map(|cause| reader.unreadable(plugin.origin.place.clone(), cause)));
    // The guards of a plugin that failed to load must not pass for a yes.
    hooks
        .map(|hook| if let Standing::Invalid(cause) = &plugin.standing { hook.disarmed(cause) } else { hook })
        .collect()
}

/// In listing order.
pub(super) fn hooks(
    settings: &Settings<'_>,
    plugins: &[Plugin],
    layout: &Layout,
    host_tools: &BTreeMap<String, HostTool>,
) -> Vec<Arc<Hook>> {
    let mut hooks = Vec::new();
    for (origin, root) in settings.roots() {
        let reader = hooks::Reader {
            origin,
            bundle: None,
            anchors: &layout.anchors,
            rule_root: layout.rule_root(origin.source),
            host_tools,
        };
        hooks.extend(reader.read(&root.all("hooks")));
    }
    hooks.extend(plugins.iter().flat_map(|plugin| plugin_hooks(plugin, layout, settings, host_tools)));
    hooks.into_iter().map(Arc::new).collect()
}

fn folder(plugin: &Plugin, shape: Shape, path: PathBuf) -> Folder {
    let (origin, bundle) = (plugin.origin.clone(), &plugin.bundle);
    Folder { path, shape, origin, boundary: bundle.root.clone(), plugin: Some((plugin.name.clone(), bundle.clone())) }
}

pub(super) fn skill_folders(plugin: &Plugin, diagnostics: &Diagnostics) -> Vec<Folder> {
    let shape = |path: &PathBuf| {
        if path.join("SKILL.md").exists() && *path != plugin.bundle.root.join("skills") {
            Shape::Skill
        } else {
            Shape::Skills
        }
    };
    let skills = plugin.skill_folders(diagnostics).into_iter().map(|path| folder(plugin, shape(&path), path));
    let commands = plugin.trees("commands", diagnostics).into_iter().map(|path| folder(plugin, Shape::Tree, path));
    let inline = Shape::of_definitions(&plugin.inline_commands(diagnostics), "content");
    skills.chain(commands).chain([folder(plugin, inline, PathBuf::new())]).collect()
}

pub(super) fn agent_folders(plugin: &Plugin, diagnostics: &Diagnostics) -> Vec<Folder> {
    plugin.trees("agents", diagnostics).into_iter().map(|path| folder(plugin, Shape::Tree, path)).collect()
}
